"""A user who asks for a person gets the hand-over, whatever Claude says and whether or not it answers."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from orchestrator.config.schema import AssistantConfig
from orchestrator.pipeline import phrases
from orchestrator.pipeline.turn import Outcome
from orchestrator.reply import Reply
from orchestrator.text import paragraphs


def reply(config: AssistantConfig) -> Reply:
    text, agent = config.texts.hand_over, config.specialist.name
    return Reply(answer=text, action="contact_support", reason="answered", agent=agent)


async def if_asked(
    config: AssistantConfig, message: str, answer: Callable[[], Awaitable[Outcome]]
) -> Outcome:
    if not phrases.asks_for_a_person(message):
        return await answer()
    offer = reply(config)
    if phrases.only_asks_for_a_person(message):
        return Outcome(offer)
    # The rest may be a question, or tell that the user is in danger.
    outcome = await answer()
    if outcome.reply.sources:
        text = paragraphs(outcome.reply.answer, offer.answer)
        offer = outcome.reply.model_copy(update={"answer": text, "action": offer.action})
    return replace(outcome, reply=offer, revision="")
