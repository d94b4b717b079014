"""Replies made of the documents' own sentences, for when Claude is absent, fails or is overruled."""

from itertools import groupby

import chaja
from orchestrator.config.schema import AssistantConfig
from orchestrator.pipeline.evidence import search
from orchestrator.pipeline.evidence.excerpts import excerpts, quotable_spans
from orchestrator.pipeline.evidence.retriever import Retriever, Section
from orchestrator.pipeline.turn import Outcome, fixed_reply
from orchestrator.reply import Reply, Source
from orchestrator.text import paragraphs

_SECTIONS = 2
_SENTENCES = 3
# Sections this short are quoted whole, so that no warning is cut from its advice.
_WHOLE_CHARS = 200
_RANKED_SENTENCES = 100


def quotation(config: AssistantConfig, sources: list[Source]) -> Reply:
    blocks = [
        "\n".join([*([f"[{title}]"] if title else []), *(f"“{source.quote}”" for source in group)])
        for title, group in groupby(sources, key=lambda source: source.title)
    ]
    answer = paragraphs(config.texts.quoted, *blocks)
    return Reply(answer=answer, reason="quoted", agent=config.specialist.name, sources=sources)


async def without_claude(retriever: Retriever, otherwise: Reply) -> Outcome:
    alerts = retriever.config.triggers
    # A profile that mutes emergency guidance (the pet has died) should get no care advice either.
    if alerts and alerts.mutes(retriever.asked.profile, retriever.asked.message):
        return Outcome(otherwise)
    try:
        with retriever.trace.timed("retrieval"):
            evidence, question = await search.relevant(retriever, _SECTIONS)
    except chaja.ChajaError as error:
        return Outcome(retriever.unavailable(error))
    with retriever.trace.timed("quoting"):
        sources = [
            Source(id=section.id, title=section.title, quote=quote)
            for section in evidence.sections
            for quote in await _best_quotes(retriever, question, section)
        ]
    return Outcome(quotation(retriever.config, sources) if sources else otherwise, evidence.revision)


async def after_failure(
    retriever: Retriever, sources: list[Source] | None = None, agent: str | None = None
) -> Reply:
    """These sources or else the matching sentences, if any can be had, and a notice to try again."""
    notice = fixed_reply(retriever.config, "llm_unavailable", agent)
    quoted = (
        quotation(retriever.config, sources) if sources else (await without_claude(retriever, notice)).reply
    )
    if not quoted.sources:
        return notice
    return quoted.model_copy(
        update={"answer": paragraphs(quoted.answer, notice.answer), "reason": notice.reason}
    )


async def _best_quotes(retriever: Retriever, question: str, section: Section) -> list[str]:
    text, spans = section.text, quotable_spans(section.text)[:_RANKED_SENTENCES]
    if len(text) <= _WHOLE_CHARS or len(spans) <= _SENTENCES:
        return excerpts(text, spans, range(len(spans)))
    items = [chaja.Item(str(n), text=text[start:end]) for n, (start, end) in enumerate(spans)]
    try:
        # A section can match by its title or phrasings, while none of its sentences stands out.
        for only_relevant in (True, False):
            ranked = await retriever.client(share=0.5).rank(
                question, items, top_k=_SENTENCES, dynamic_top_k=only_relevant, listings=False
            )
            if ranked.items:
                return excerpts(text, spans, [int(item.id) for item in ranked.items])
    except chaja.ChajaError as error:
        retriever.trace.step_failed("quoting", f"ranking sentences failed: {type(error).__name__}")
    return excerpts(text, spans, range(_SENTENCES))
