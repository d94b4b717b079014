"""Replies made of the documents' own sentences, for when Claude is absent or fails."""

import re
from itertools import groupby
from typing import NamedTuple

import chaja
from orchestrator.claude.requests import paragraphs
from orchestrator.pipeline import evidence as gather
from orchestrator.pipeline import phrases, search
from orchestrator.pipeline.evidence import Evidence, Section
from orchestrator.pipeline.relevance import coverage, may_match_by_meaning
from orchestrator.pipeline.turn import Turn
from orchestrator.reply import Reply, Source
from orchestrator.text import sentence_spans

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
    alerts = turn.config.triggers
    # Whoever is spared the emergency guidance, as in grief, is spared stray advice too.
    if not evidence and alerts and alerts.emergency.is_muted(turn.question.profile, turn.question.message):
        return None
    evidence = evidence or await gather.top_sections(turn, turn.config.retrieval.top_k)
    sections = evidence.relevant[:_SECTIONS]
    if not sections and may_match_by_meaning(turn):
        with turn.timed("quoting"):
            vouched = await search.vouched_for(turn, turn.question.message)
        sections = [section for section in evidence.sections if section.id in vouched][:_SECTIONS]
    sentences = [
        _Sentence(section, start, end)
        for section in sections
        for start, end in sentence_spans(section.text)[:_RANKED_SENTENCES]
    ]
    if any(len(section.text) > _WHOLE_CHARS for section in sections):
        with turn.timed("quoting"):
            sentences = await _matching(turn, evidence.query, sentences)
    sources, blocks = [], []
    for section, quotes in groupby(_joined(sentences), key=lambda quote: quote.section):
        texts = [quote.text for quote in quotes]
        sources += [Source(id=section.id, title=section.title, quote=text) for text in texts]
        heading = [f"[{section.title}]"] if section.title else []
        blocks.append("\n".join([*heading, *(f"“{text}”" for text in texts)]))
    if not sources:
        return None
    answer = paragraphs(turn.config.texts.quoted, *blocks)
    return Reply(answer=answer, reason="quoted", agent=turn.config.specialist.name, sources=sources)


async def _matching(turn: Turn, query: str, sentences: list[_Sentence]) -> list[_Sentence]:
    """The best sentences in the documents' order, each with any list or exception that follows it."""
    best = set(range(_SENTENCES))
    if len(sentences) > _SENTENCES:
        try:
            best = await _best(turn, query, sentences)
            # A later section may share more words, but the first is the likelier to hold the answer.
            leading = [each for each in sentences if each.section is sentences[0].section]
            if min(best, default=0) >= len(leading):
                best |= await _best(turn, query, leading)
        except chaja.ChajaError as error:
            turn.survived("quoting", f"ranking sentences failed: {type(error).__name__}")
    for n in best & set(range(len(sentences))):
        best.update(range(n, n + 1 + _list_length(sentences[n], sentences[n + 1 :])))
    return [
        sentence
        for n, sentence in enumerate(sentences)
        if n in best or (n - 1 in best and _QUALIFIES.match(sentence.text))
    ]


async def _best(turn: Turn, query: str, sentences: list[_Sentence]) -> set[int]:
    items = [chaja.Item(str(n), title=each.section.title, text=each.text) for n, each in enumerate(sentences)]
    ranked = await turn.retrieval(share=0.5).rank(query, items, top_k=_SENTENCES)
    # A follow-up such as "시간은?" has too few words of its own to rule a sentence out.
    is_follow_up = turn.question.history and phrases.leans_on_context(turn.question.message)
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
