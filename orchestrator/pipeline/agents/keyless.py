"""Replies when no Claude is configured: fixed courtesies, or the documents' own sentences."""

import re
from dataclasses import replace

from orchestrator.config.schema import AssistantConfig
from orchestrator.pipeline import phrases
from orchestrator.pipeline.evidence import quoting
from orchestrator.pipeline.evidence.retriever import Retriever
from orchestrator.pipeline.turn import Outcome, TurnInput, fixed_reply
from orchestrator.reply import Reply
from orchestrator.text import mentions, paragraphs

_WORD_START = re.compile(r"\b(?:[가-힣]{2}|[a-z]{4})")


async def respond(config: AssistantConfig, asked: TurnInput, retriever: Retriever) -> Outcome:
    if courtesy := _courtesy(config, asked):
        outcome = Outcome(Reply(answer=courtesy, reason="answered", agent=config.specialist.name))
    else:
        outcome = await quoting.without_claude(retriever, fixed_reply(config, "not_found"))
    if not config.persona:
        return outcome
    if outcome.reply.reason in ("quoted", "not_found") and _is_chatter(config, asked, outcome.reply):
        return Outcome(fixed_reply(config, "needs_llm", config.persona.name))
    # The user expected the persona, so say why it is silent.
    answer = paragraphs(outcome.reply.answer, config.texts.needs_llm)
    return replace(outcome, reply=outcome.reply.model_copy(update={"answer": answer}))


def _is_chatter(config: AssistantConfig, asked: TurnInput, found: Reply) -> bool:
    """Talk with a persona is on the documents' subject ("밥 먹었어?"), so relevance cannot tell it apart."""
    message = asked.message
    if config.triggers and config.triggers.mutes(asked.profile, message):
        return True
    is_worry = config.validator and mentions(message, config.validator.sensitive_phrases)
    in_titles = {start for source in found.sources for start in _WORD_START.findall(source.title.lower())}
    names_a_title = not in_titles.isdisjoint(_WORD_START.findall(message.lower()))
    return not (is_worry or names_a_title or phrases.asks_for_facts(message))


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
