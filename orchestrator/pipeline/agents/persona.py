"""The persona speaks first. Its reply, not the question, decides whether the specialist takes over."""

from dataclasses import dataclass

from pydantic import BaseModel

from orchestrator.claude.requests import Prompt, build_request, choice_schema, object_schema, string_schema
from orchestrator.config.schema import AssistantConfig, Persona
from orchestrator.pipeline.agents.briefing import Briefing, shared_rules
from orchestrator.pipeline.checks import validator
from orchestrator.pipeline.claude_calls import ClaudeCalls
from orchestrator.pipeline.safety.alerts import Alert, AlertFinder
from orchestrator.pipeline.turn import fixed_reply
from orchestrator.reply import Reply
from orchestrator.text import clean, mentions, paragraphs

_RULES = """\
You speak in the character described below, in a few short sentences of plain text. A specialist with \
reliable documents stands behind you. When a message needs that specialist, set "hand_over", name the \
topic, and keep your answer to one sentence: the specialist replies in your place. Otherwise the topic is \
"none"."""

_ALERTS = {
    "none": "neither of the others, as for grief, memories, general questions and figures of speech",
    "emergency": "the latest message tells of a life that is in danger right now",
    "crisis": "the user may be thinking of harming themselves",
}


@dataclass(frozen=True, slots=True)
class HandOver:
    """The specialist should reply, from this topic's documents if there is one."""

    topic: str | None


class _Output(BaseModel):
    alert: str = ""
    hand_over: bool = False
    topic: str = ""
    action: str = ""
    answer: str


def prompt(config: AssistantConfig, character: Persona) -> Prompt:
    schema = object_schema(
        **({"alert": choice_schema(_ALERTS)} if config.triggers else {}),
        hand_over={
            "type": "boolean",
            "description": f"True to pass the message to: {config.specialist.name}.",
        },
        topic=choice_schema({"none": "no hand-over, or no topic fits"} | config.specialist.topics),
        action=choice_schema(config.all_actions),
        answer=string_schema("The reply to the user, in character."),
    )
    return Prompt(config.models.answer, paragraphs(_RULES, shared_rules(config), character.rules), schema)


async def respond(
    character: Persona, briefing: Briefing, claude: ClaudeCalls, alerts: AlertFinder | None
) -> Reply | HandOver | Alert:
    """Raises ClaudeFailure if no usable reply comes."""
    config, asked = claude.config, briefing.asked

    async def write(rejected: validator.Rejection | None) -> Reply | HandOver | Alert:
        request = build_request(
            config, prompt(config, character), briefing.for_prompt(rejected), asked.history
        )
        output = await claude.ask("persona", request, _Output)
        # A model can add an alert that the rules missed, but never lift one.
        if alerts and (alert := alerts.of_kind(output.alert.lower(), asked, asked.message)):
            return alert
        if output.hand_over or mentions(output.answer, character.hand_over_phrases):
            topics = config.specialist.topics
            return HandOver(next((name for name in topics if name.lower() == output.topic.lower()), None))
        action = config.action_named(output.action)
        return Reply(answer=clean(output.answer), action=action, reason="answered", agent=character.name)

    said, verdict = await validator.reviewed(write, asked, claude, briefing.records)
    return fixed_reply(config, "blocked", character.name) if verdict == "rejected" else said
