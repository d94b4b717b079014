"""Whether a hit is about a message at all, judged without Claude.

Cosines mean something else for every model, so this rests on keywords, on how the message is put, and on the
reranker where it ran. benchmarks/refusals.py measures it.
"""

from collections.abc import Sequence

import chaja
from orchestrator.pipeline import phrases
from orchestrator.pipeline.turn import Turn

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


def coverage(hit: chaja.Hit | chaja.RankedItem) -> float:
    return hit.signals.coverage or 0.0


def is_strong(hit: chaja.Hit) -> bool:
    return _passes(hit, _STRONG_COVERAGE)


def quotable(hits: Sequence[chaja.Hit], turn: Turn) -> set[str]:
    """The ids of the hits that are worth showing as they stand."""
    message = turn.question.message
    is_request, is_remark = phrases.is_request(message), phrases.is_remark(message)

    if turn.config.persona and phrases.is_invitation(message):
        return set()

    def needed(hit: chaja.Hit) -> float:
        has_rare_words = (hit.signals.keyword or 0) >= _RARE_WORDS_BM25
        # People tell a persona their worries as casually as anything else, and under urgent guidance a stray
        # passage harms.
        if turn.config.persona or turn.notice_shown:
            return _RARE_WORDS_COVERAGE if has_rare_words else _STRONG_COVERAGE
        if is_remark and not has_rare_words:
            return _REMARK_COVERAGE
        return _REQUEST_COVERAGE if is_request else _KEYWORDS_COVERAGE

    passing = [hit for hit in hits if _passes(hit, needed(hit))]
    return {hit.id for hit in passing if coverage(hit) >= _SHARE_OF_BEST * coverage(passing[0])}


def _passes(hit: chaja.Hit, needed_coverage: float) -> bool:
    logit = hit.signals.rerank
    if logit is not None and not _HOPELESS_LOGIT < logit < _STRONG_LOGIT:
        return logit >= _STRONG_LOGIT
    return coverage(hit) >= needed_coverage
