"""Replies made of the documents' own sentences, for when Claude is absent or fails."""

import chaja
from orchestrator.claude.requests import paragraphs
from orchestrator.pipeline import evidence as gather
from orchestrator.pipeline.evidence import Evidence, Section
from orchestrator.pipeline.turn import Turn
from orchestrator.reply import Reply, Source
from orchestrator.text import sentence_spans

_SECTIONS = 2
_SENTENCES = 3
# A section this short is quoted whole, so that no exception is cut from its rule.
_WHOLE_CHARS = 300
_QUOTE_CHARS = 1_000
_RANKED_SENTENCES = 100


async def without_claude(turn: Turn, otherwise: Reply) -> Reply:
    try:
        return await _quotation(turn, None) or otherwise
    except chaja.ChajaError as error:
        return gather.unavailable(turn, error)


async def after_failure(turn: Turn, evidence: Evidence | None = None, agent: str | None = None) -> Reply:
    """The matching sentences, if any can be had, and a notice to try again."""
    notice = turn.fixed_reply("llm_unavailable", agent)
    try:
        quoted = await _quotation(turn, evidence)
    except chaja.ChajaError as error:
        gather.unavailable(turn, error)
        return notice
    if quoted is None:
        return notice
    return quoted.model_copy(
        update={"answer": paragraphs(quoted.answer, notice.answer), "reason": notice.reason}
    )


async def _quotation(turn: Turn, evidence: Evidence | None) -> Reply | None:
    evidence = evidence or await gather.top_sections(turn, turn.config.retrieval.top_k)
    sources, blocks = [], []
    for section in evidence.relevant[:_SECTIONS]:
        with turn.timed("quoting"):
            quotes = await _best_passages(turn, evidence.query, section)
        sources += [Source(id=section.id, title=section.title, quote=quote) for quote in quotes]
        blocks.append(
            "\n".join([*([f"[{section.title}]"] if section.title else []), *(f"“{q}”" for q in quotes)])
        )
    if not sources:
        return None
    answer = paragraphs(turn.config.texts.quoted, *blocks)
    return Reply(answer=answer, reason="quoted", agent=turn.config.specialist.name, sources=sources)


async def _best_passages(turn: Turn, query: str, section: Section) -> list[str]:
    """The best sentences in the document's order, with neighbours joined."""
    text = section.text
    spans = sentence_spans(text)[:_RANKED_SENTENCES]
    if len(text) <= _WHOLE_CHARS or len(spans) <= _SENTENCES:
        chosen = list(range(len(spans)))
    else:
        items = [
            chaja.Item(str(n), text=text[start:end][:_QUOTE_CHARS]) for n, (start, end) in enumerate(spans)
        ]
        try:
            ranked = await turn.retrieval(share=0.5).rank(query, items, top_k=_SENTENCES)
            chosen = sorted(int(item.id) for item in ranked.items)
        except chaja.ChajaError as error:
            turn.survived("quoting", f"ranking sentences failed: {type(error).__name__}")
            chosen = list(range(_SENTENCES))
    firsts = [n for n in chosen if n - 1 not in chosen]
    lasts = [n for n in chosen if n + 1 not in chosen]
    runs = zip(firsts, lasts, strict=True)
    return [text[spans[first][0] : spans[last][1]].strip()[:_QUOTE_CHARS] for first, last in runs]
