"""Replies when no Claude is configured: fixed courtesies, or the documents' own sentences."""

from dataclasses import replace

from orchestrator.config.schema import AssistantConfig
from orchestrator.pipeline import phrases
from orchestrator.pipeline.evidence import quoting
from orchestrator.pipeline.evidence.retriever import Retriever
from orchestrator.pipeline.turn import Outcome, TurnInput, fixed_reply
from orchestrator.reply import Reply
from orchestrator.text import paragraphs


async def respond(config: AssistantConfig, asked: TurnInput, retriever: Retriever) -> Outcome:
    if courtesy := _courtesy(config, asked):
        outcome = Outcome(Reply(answer=courtesy, reason="answered", agent=config.specialist.name))
    elif config.persona:
        outcome = await quoting.without_claude(
            retriever, fixed_reply(config, "needs_llm", config.persona.name)
        )
    else:
        outcome = await quoting.without_claude(retriever, fixed_reply(config, "not_found"))
    if not config.persona or outcome.reply.reason == "needs_llm":
        return outcome
    # The user expected the persona, so say why it is silent.
    answer = paragraphs(outcome.reply.answer, config.texts.needs_llm)
    return replace(outcome, reply=outcome.reply.model_copy(update={"answer": answer}))


def _courtesy(config: AssistantConfig, asked: TurnInput) -> str | None:
    """For a message that is only a greeting, thanks or "what did I just say?"."""
    # The fixed greeting and thanks are a help desk's, and would be out of character for a persona.
    if not config.persona and phrases.is_greeting(asked.message):
        return config.texts.greeting
    if not config.persona and phrases.is_thanks(asked.message):
        return config.texts.thanks
    if asked.earlier and phrases.asks_to_recall(asked.message):
        return f"{config.texts.recall} “{asked.earlier[0]}”"
    return None
