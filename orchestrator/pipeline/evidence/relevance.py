"""Whether a hit is about a message at all, judged without Claude.

Cosines mean something else for every model, so this rests on keywords, on how the message is put, and on the
reranker where it ran. benchmarks/refusals.py measures it.
"""

import math
import re
from collections.abc import Sequence

import chaja
from orchestrator.pipeline import phrases
from orchestrator.pipeline.evidence.retriever import Retriever
from orchestrator.text import mentions

_STRONG_COVERAGE = 0.35
# People ask in their own words, so a request for help needs little overlap. A passing remark needs much more.
_REQUEST_COVERAGE = 0.02
_KEYWORDS_COVERAGE = 0.3
_REMARK_COVERAGE = 0.6
# In a large collection some document holds a third of any remark, but seldom as several rare words.
_RARE_WORDS_BM25 = 14
_RARE_WORDS_COVERAGE = 0.2
_STRONG_LOGIT = 0.0
_HOPELESS_LOGIT = -6.0
# A further hit is quoted only if it matches nearly as well as the best.
_SHARE_OF_BEST = 0.75
_WORD_START = re.compile(r"\b(?:[가-힣]{2}|[a-z]{4})")


def coverage(hit: chaja.Hit | chaja.RankedItem) -> float:
    return hit.signals.coverage or 0.0


def is_strong(hit: chaja.Hit) -> bool:
    return _passes(hit, _STRONG_COVERAGE)


def quotable(hits: Sequence[chaja.Hit], retriever: Retriever) -> set[str]:
    """The ids of the hits that are worth showing as they stand."""
    if _is_strict(retriever):
        passing = [hit for hit in hits if _passes(hit, _needed_when_strict(hit, retriever))]
    else:
        passing = [hit for hit in hits if _passes(hit, _needed(hit, retriever.asked.message))]
    kept = {hit.id for hit in passing if coverage(hit) >= _SHARE_OF_BEST * coverage(passing[0])}
    # Search weighs meaning too, so its first hit never gives way to one that only shares more words.
    if kept and not _is_strict(retriever) and _passes(hits[0], 0):
        kept.add(hits[0].id)
    return kept


def may_match_by_meaning(retriever: Retriever) -> bool:
    return phrases.is_request(retriever.asked.message) and not _is_strict(retriever)


def _is_strict(retriever: Retriever) -> bool:
    """Most of what a persona hears is small talk, and under urgent guidance a stray passage harms."""
    return bool(retriever.config.persona or retriever.under_alert)


def _needed(hit: chaja.Hit, message: str) -> float:
    if phrases.is_remark(message) and not _has_rare_words(hit):
        return _REMARK_COVERAGE
    if _title_matches(hit, message):
        return 0
    return _REQUEST_COVERAGE if phrases.is_request(message) else _KEYWORDS_COVERAGE


def _needed_when_strict(hit: chaja.Hit, retriever: Retriever) -> float:
    message, checks = retriever.asked.message, retriever.config.validator
    if phrases.is_invitation(message):
        return math.inf
    is_worry = checks is not None and mentions(message, checks.sensitive_phrases)
    if is_worry and not retriever.under_alert and _title_matches(hit, message):
        return 0
    if is_worry or retriever.under_alert or phrases.is_request(message):
        return _RARE_WORDS_COVERAGE if _has_rare_words(hit) else _STRONG_COVERAGE
    return _REMARK_COVERAGE if _has_rare_words(hit) or _title_matches(hit, message) else math.inf


def _has_rare_words(hit: chaja.Hit) -> bool:
    return (hit.signals.keyword or 0) >= _RARE_WORDS_BM25


def _title_matches(hit: chaja.Hit, message: str) -> bool:
    """Coverage alone fails in a small collection, where the words that no section has weigh most."""
    in_title = set(_WORD_START.findall(hit.title.lower()))
    return bool(hit.signals.keyword) and not in_title.isdisjoint(_WORD_START.findall(message.lower()))


def _passes(hit: chaja.Hit, needed_coverage: float) -> bool:
    logit = hit.signals.rerank
    if logit is not None and not _HOPELESS_LOGIT < logit < _STRONG_LOGIT:
        return logit >= _STRONG_LOGIT
    return coverage(hit) >= needed_coverage
