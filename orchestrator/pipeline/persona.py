"""The persona speaks first. Its reply, not the question, decides whether the specialist takes over."""

from pydantic import BaseModel

from orchestrator.claude import prompts
from orchestrator.claude.requests import build_request, paragraphs
from orchestrator.errors import ClaudeFailure
from orchestrator.pipeline import alerts, phrases, quoting, specialist, validator
from orchestrator.pipeline.turn import Turn
from orchestrator.reply import Reply
from orchestrator.text import clean, mentions


class _Output(BaseModel):
    alert: str = ""
    hand_over: bool = False
    topic: str = ""
    action: str = ""
    answer: str


class _HandOver(Exception):
    def __init__(self, topic: str | None) -> None:
        self.topic = topic


class _Alerted(Exception):
    def __init__(self, alert: alerts.Alert) -> None:
        self.alert = alert


async def respond(turn: Turn) -> Reply:
    persona = turn.config.persona
    assert persona
    if not turn.assistant.claude:
        notice = turn.fixed_reply("needs_llm", persona.name)
        reply = phrases.recall(turn) or await quoting.without_claude(turn, notice)
        if reply.reason != "needs_llm":
            reply.answer = paragraphs(reply.answer, turn.config.texts.needs_llm)
        return reply

    async def write(rejected: validator.Rejection | None) -> Reply:
        prompt = prompts.persona(turn.config, persona)
        request = build_request(turn.config, prompt, turn.context(rejected), turn.question.history)
        output = await turn.ask_claude("persona", request, _Output)
        # A model can add an alert that the rules missed, but never lift one.
        if alert := alerts.alert_of(turn, output.alert.lower(), turn.question.message):
            raise _Alerted(alert)
        if output.hand_over or mentions(output.answer, persona.hand_over_phrases):
            topics = turn.config.specialist.topics
            raise _HandOver(next((name for name in topics if name.lower() == output.topic.lower()), None))
        action = turn.action(output.action)
        return Reply(answer=clean(output.answer), action=action, reason="answered", agent=persona.name)

    try:
        return await validator.reviewed(turn, write, needs_review=False)
    except _Alerted as alerted:
        return await alerts.respond(turn, [alerted.alert])
    except _HandOver as hand_over:
        return await specialist.respond(turn, hand_over.topic)
    except ClaudeFailure:
        return await quoting.after_failure(turn, agent=persona.name)
