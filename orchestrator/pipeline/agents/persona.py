"""The persona speaks first. Its reply, not the question, decides whether the specialist takes over."""

from dataclasses import dataclass

from pydantic import BaseModel

from chaja.limits import QUERY_CHARS
from orchestrator.claude.requests import Prompt, build_request, choice_schema, object_schema, string_schema
from orchestrator.config.schema import AssistantConfig, Persona
from orchestrator.pipeline.agents.briefing import Briefing, shared_rules
from orchestrator.pipeline.checks import validator
from orchestrator.pipeline.claude_calls import ClaudeCalls
from orchestrator.pipeline.turn import fixed_reply
from orchestrator.reply import Reply
from orchestrator.text import clean, mentions, paragraphs

_RULES = """\
You speak in the character described below, in a few short sentences of plain text. A specialist with \
reliable documents stands behind you. When a message needs that specialist, set "hand_over", name the \
topic, write out the question, and keep your answer to one sentence: the specialist replies in your \
place. Otherwise the topic is "none" and the question is empty."""


@dataclass(frozen=True, slots=True)
class HandOver:
    """The specialist should reply, from this topic's documents if there is one."""

    topic: str | None
    # The message as a question that needs no earlier turns; empty if the persona wrote none.
    question: str


class _Output(BaseModel):
    hand_over: bool = False
    topic: str = ""
    question: str = ""
    action: str = ""
    answer: str


def prompt(config: AssistantConfig, character: Persona) -> Prompt:
    schema = object_schema(
        hand_over={
            "type": "boolean",
            "description": f"True to pass the message to: {config.specialist.name}.",
        },
        topic=choice_schema({"none": "no hand-over, or no topic fits"} | config.specialist.topics),
        question=string_schema(
            "On a hand-over, what to look up: the user's question in one short sentence of the documents' "
            "language, naming the subject that earlier turns leave implied."
        ),
        action=choice_schema(config.all_actions),
        answer=string_schema("The reply to the user, in character."),
    )
    return Prompt(config.models.answer, paragraphs(_RULES, shared_rules(config), character.rules), schema)


async def respond(character: Persona, briefing: Briefing, claude: ClaudeCalls) -> Reply | HandOver:
    """Raises ClaudeFailure if no usable reply comes."""
    config, asked = claude.config, briefing.asked
    # A phrase that only echoes the user is no signal.
    signals = [phrase for phrase in character.hand_over_phrases if not mentions(asked.message, [phrase])]

    async def write(rejected: validator.Rejection | None) -> Reply | HandOver:
        request = build_request(
            config, prompt(config, character), briefing.for_prompt(rejected), asked.history
        )
        output = await claude.ask("persona", request, _Output)
        if output.hand_over or mentions(output.answer, signals):
            topic = next(
                (name for name in config.specialist.topics if name.lower() == output.topic.lower()), None
            )
            return HandOver(topic, clean(output.question)[:QUERY_CHARS])
        action = config.action_named(output.action)
        return Reply(answer=clean(output.answer), action=action, reason="answered", agent=character.name)

    said, verdict = await validator.reviewed(write, asked, claude, briefing.records)
    return fixed_reply(config, "blocked", character.name) if verdict == "rejected" else said
