"""Replies made of the documents' own sentences, for when Claude is absent or fails."""

import re
from itertools import groupby
from typing import NamedTuple

import chaja
from orchestrator.pipeline import phrases
from orchestrator.pipeline.evidence import search
from orchestrator.pipeline.evidence.relevance import coverage, may_match_by_meaning
from orchestrator.pipeline.evidence.retriever import Evidence, Retriever, Section
from orchestrator.pipeline.evidence.sections import top_sections
from orchestrator.pipeline.turn import Outcome, fixed_reply
from orchestrator.reply import Reply, Source
from orchestrator.text import paragraphs, sentence_spans

_SECTIONS = 2
_SENTENCES = 3
# Sections this short are quoted whole, so that no warning is cut from its advice.
_WHOLE_CHARS = 200
# A further sentence must hold this share of the best one's keywords.
_SHARE_OF_BEST = 0.5
_QUOTE_CHARS = 1_000
_RANKED_SENTENCES = 100
_LIST_CHARS = 600
_LEAD_IN = re.compile(r"(?:다음|아래)(?:[과와] 같|의? ?각 ?[호목]|의 |에 해당)|as follows|the following|:$")
_LIST_MARK = re.compile(r"(\(\d+\))|(\d+\))|(\d+\.\s)|([①-⑳])|([가-하][.)]\s)|([-–•·*])")
_QUALIFIES = re.compile(r"(?:다만|단|이때|이 경우|그러나|하지만|However|But|Except|Unless)\b|※")


class _Sentence(NamedTuple):
    section: Section
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.section.text[self.start : self.end].strip()[:_QUOTE_CHARS]


async def without_claude(retriever: Retriever, otherwise: Reply) -> Outcome:
    try:
        evidence = await _candidates(retriever)
        if not evidence:
            return Outcome(otherwise)
        return Outcome(await _quotation(retriever, evidence) or otherwise, evidence.revision)
    except chaja.ChajaError as error:
        return Outcome(retriever.unavailable(error))


async def after_failure(
    retriever: Retriever, evidence: Evidence | None = None, agent: str | None = None
) -> Reply:
    """The matching sentences, if any can be had, and a notice to try again."""
    notice = fixed_reply(retriever.config, "llm_unavailable", agent)
    try:
        evidence = evidence or await _candidates(retriever)
        quoted = await _quotation(retriever, evidence) if evidence else None
    except chaja.ChajaError as error:
        retriever.unavailable(error)
        return notice
    if quoted is None:
        return notice
    return quoted.model_copy(
        update={"answer": paragraphs(quoted.answer, notice.answer), "reason": notice.reason}
    )


async def _candidates(retriever: Retriever) -> Evidence | None:
    alerts = retriever.config.triggers
    # A profile that mutes emergency guidance (the pet has died) should get no care advice either.
    if alerts and alerts.emergency.is_muted(retriever.asked.profile, retriever.asked.message):
        return None
    return await top_sections(retriever, retriever.config.retrieval.top_k)


async def _quotation(retriever: Retriever, evidence: Evidence) -> Reply | None:
    sections = evidence.relevant[:_SECTIONS]
    if not sections and may_match_by_meaning(retriever):
        with retriever.trace.timed("quoting"):
            close = await search.close_in_meaning(retriever, retriever.asked.message)
        sections = [section for section in evidence.sections if section.id in close][:_SECTIONS]
    sentences = [
        _Sentence(section, start, end)
        for section in sections
        for start, end in sentence_spans(section.text)[:_RANKED_SENTENCES]
    ]
    if any(len(section.text) > _WHOLE_CHARS for section in sections):
        with retriever.trace.timed("quoting"):
            sentences = await _matching(retriever, evidence.query, sentences)
    sources, blocks = [], []
    for section, quotes in groupby(_joined(sentences), key=lambda quote: quote.section):
        texts = [quote.text for quote in quotes]
        sources += [Source(id=section.id, title=section.title, quote=text) for text in texts]
        heading = [f"[{section.title}]"] if section.title else []
        blocks.append("\n".join([*heading, *(f"“{text}”" for text in texts)]))
    if not sources:
        return None
    answer = paragraphs(retriever.config.texts.quoted, *blocks)
    return Reply(answer=answer, reason="quoted", agent=retriever.config.specialist.name, sources=sources)


async def _matching(retriever: Retriever, query: str, sentences: list[_Sentence]) -> list[_Sentence]:
    """The best sentences in the documents' order, each with any list or exception that follows it."""
    best = set(range(_SENTENCES))
    if len(sentences) > _SENTENCES:
        try:
            best = await _best(retriever, query, sentences)
            # A later section may share more words, but the first is the likelier to hold the answer.
            leading = [each for each in sentences if each.section is sentences[0].section]
            if min(best, default=0) >= len(leading):
                best |= await _best(retriever, query, leading)
        except chaja.ChajaError as error:
            retriever.trace.step_failed("quoting", f"ranking sentences failed: {type(error).__name__}")
    for n in best & set(range(len(sentences))):
        best.update(range(n, n + 1 + _list_length(sentences[n], sentences[n + 1 :])))
    return [
        sentence
        for n, sentence in enumerate(sentences)
        if n in best or (n - 1 in best and _QUALIFIES.match(sentence.text))
    ]


async def _best(retriever: Retriever, query: str, sentences: list[_Sentence]) -> set[int]:
    items = [chaja.Item(str(n), title=each.section.title, text=each.text) for n, each in enumerate(sentences)]
    ranked = await retriever.client(share=0.5).rank(query, items, top_k=_SENTENCES)
    # A follow-up such as "시간은?" has too few words of its own to rule a sentence out.
    is_follow_up = retriever.asked.history and phrases.leans_on_context(retriever.asked.message)
    share = 0 if is_follow_up else _SHARE_OF_BEST
    needed = share * max(map(coverage, ranked.items[:1]), default=0)
    return {int(item.id) for item in ranked.items if coverage(item) >= needed}


def _list_length(lead: _Sentence, following: list[_Sentence]) -> int:
    """How many sentences `lead` announces: those up to the next clause that is numbered as its own is."""
    if not _LEAD_IN.search(lead.text):
        return 0
    own_mark = _mark(lead.section.text[: lead.end].rstrip().rpartition("\n")[2])
    for count, each in enumerate(following):
        is_next_clause = own_mark and _mark(each.text) == own_mark
        if is_next_clause or each.section is not lead.section or each.end - lead.start > _LIST_CHARS:
            return count
    return len(following)


def _mark(line: str) -> int | None:
    found = _LIST_MARK.match(line.lstrip())
    return found.lastindex if found else None


def _joined(sentences: list[_Sentence]) -> list[_Sentence]:
    """Neighbours become one quote."""
    runs: list[_Sentence] = []
    for sentence in sentences:
        if runs and runs[-1].section is sentence.section and runs[-1].end == sentence.start:
            sentence = sentence._replace(start=runs.pop().start)
        runs.append(sentence)
    return runs
