"""Whether a hit is about a message at all, judged without Claude.

Cosines mean something else for every model, so this rests on keywords, on how the message is put, and on the
reranker where it ran. benchmarks/refusals.py measures it.
"""

from collections.abc import Sequence

import chaja
from orchestrator.pipeline import phrases

_STRONG_COVERAGE = 0.35
# People ask in their own words, so a request for help needs little overlap. A passing remark needs much more.
_REQUEST_COVERAGE = 0.08
_STRONG_LOGIT = 0.0
_HOPELESS_LOGIT = -6.0
# A further hit is quoted only if it matches nearly as well as the best.
_SHARE_OF_BEST = 0.75


def coverage(hit: chaja.Hit) -> float:
    return hit.signals.coverage or 0.0


def is_strong(hit: chaja.Hit) -> bool:
    return _passes(hit, _STRONG_COVERAGE)


def quotable(hits: Sequence[chaja.Hit], message: str) -> set[str]:
    """The ids of the hits that are worth showing as they stand."""
    needed = _REQUEST_COVERAGE if phrases.is_request(message) else _STRONG_COVERAGE
    passing = [hit for hit in hits if _passes(hit, needed)]
    return {hit.id for hit in passing if coverage(hit) >= _SHARE_OF_BEST * coverage(passing[0])}


def _passes(hit: chaja.Hit, needed_coverage: float) -> bool:
    logit = hit.signals.rerank
    if logit is not None and not _HOPELESS_LOGIT < logit < _STRONG_LOGIT:
        return logit >= _STRONG_LOGIT
    return coverage(hit) >= needed_coverage
