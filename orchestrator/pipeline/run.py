"""The story of a turn. Steps return what they found, and only this file decides what comes next."""

from dataclasses import dataclass, replace
from functools import partial

from orchestrator import metrics
from orchestrator.claude.requests import Request
from orchestrator.errors import ClaudeFailure
from orchestrator.pipeline.agents import hand_over, keyless, persona, specialist
from orchestrator.pipeline.agents.briefing import Briefing
from orchestrator.pipeline.assistant import Assistant
from orchestrator.pipeline.claude_calls import ClaudeCalls
from orchestrator.pipeline.evidence import quoting, sections
from orchestrator.pipeline.evidence.retriever import Retriever
from orchestrator.pipeline.safety import alerts
from orchestrator.pipeline.trace import Deadline, Trace
from orchestrator.pipeline.turn import Emit, Outcome, TurnInput, fixed_reply
from orchestrator.reply import Reply

# What is added to an alert's guidance may delay it only this long, for a client that does not stream.
_NEW_ALERT_SECONDS = 1.0
_HELD_ALERT_SECONDS = 12.0


async def run(assistant: Assistant, asked: TurnInput, emit: Emit = None) -> Reply:
    """Always returns a reply: a failure of Claude, retrieval or the records becomes its `reason`."""
    turn = _start(assistant, asked)
    if emit:
        emit("")  # Opens the client's stream.
    with turn.trace.timed("total"):
        if assistant.alerts and (raised := await assistant.alerts.find(asked)):
            reply = await _guide(turn, raised, emit)
        else:
            cached = partial(assistant.answers.get, asked, turn.retriever(), lambda: _converse(turn, emit))
            reply = (await hand_over.if_asked(turn.assistant.config, asked.message, cached)).reply
    metrics.REPLIES.labels(assistant.config.name, reply.agent, reply.reason).inc()
    return turn.trace.added_to(reply, with_read_key=asked.with_read_key)


async def _converse(turn: "_Turn", emit: Emit) -> Outcome:
    """The persona speaks first, if there is one. The specialist answers from the documents."""
    config, claude, retriever = turn.assistant.config, turn.claude(), turn.retriever()
    if not claude:
        return await keyless.respond(config, turn.asked, retriever)
    briefing, topic = await turn.briefing(), None
    if config.persona:
        try:
            said = await persona.respond(config.persona, briefing, claude, turn.assistant.alerts)
        except ClaudeFailure:
            return Outcome(await quoting.after_failure(retriever, agent=config.persona.name))
        match said:
            case Reply():
                return Outcome(said)
            case alerts.Alert():
                return Outcome(await _guide(turn, [said], emit))
            case persona.HandOver():
                topic = said.topic
    return await specialist.respond(briefing, claude, retriever, topic=topic, emit=emit)


async def _guide(turn: "_Turn", raised: list[alerts.Alert], emit: Emit) -> Reply:
    """The fixed guidance at once, then whatever the documents can add in a short time."""
    guidance, is_held = alerts.guidance_for(raised), raised[0].held
    turn = replace(
        turn, deadline=turn.deadline.within(_HELD_ALERT_SECONDS if is_held else _NEW_ALERT_SECONDS)
    )
    claude, retriever = turn.claude(), turn.retriever()
    # Without Claude, a passage that matches a follow-up's words may be advice for a milder case.
    if any(alert.kind == "crisis" for alert in raised) or (is_held and not claude):
        return guidance
    if emit:
        emit(guidance.answer)
    if is_held and claude:
        more = await specialist.respond(await turn.briefing(guidance.answer), claude, retriever)
    else:
        more = await quoting.without_claude(retriever, fixed_reply(turn.assistant.config, "not_found"))
    return alerts.followed_by(guidance, more.reply)


async def preview(assistant: Assistant, asked: TurnInput) -> tuple[list[str], Request]:
    """The ids of the sections, and the specialist's first request. Claude is not called."""
    evidence = await sections.first_look(_start(assistant, asked).retriever())
    request = specialist.request_for(assistant.config, Briefing(asked), evidence)
    return [section.id for section in evidence.sections], request


@dataclass(frozen=True, slots=True)
class _Turn:
    """Binds the assistant's services to one message and its deadline. No step sees the whole of it."""

    assistant: Assistant
    asked: TurnInput
    deadline: Deadline
    trace: Trace

    def claude(self) -> ClaudeCalls | None:
        config, client, slots = self.assistant.config, self.assistant.claude, self.assistant.claude_slots
        if not client or self.asked.without_claude:
            return None
        return ClaudeCalls(config, client, slots, self.deadline, self.trace, self.asked.with_read_key)

    def retriever(self) -> Retriever:
        config, collection = self.assistant.config, self.assistant.collection
        return Retriever(config, collection, self.asked, self.deadline, self.trace)

    async def briefing(self, notice_shown: str = "") -> Briefing:
        reader = self.assistant.records
        records = await reader.read_for(self.asked, self.deadline, self.trace) if reader else None
        return Briefing(self.asked, records, notice_shown)


def _start(assistant: Assistant, asked: TurnInput) -> _Turn:
    config = assistant.config.speaking(asked.language)
    assistant = replace(assistant, config=config)
    return _Turn(assistant, asked, Deadline().within(config.deadline_seconds), Trace(config.name))
