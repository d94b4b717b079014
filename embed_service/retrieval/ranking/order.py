"""One total order of the rows, so that pages neither overlap nor skip."""

import heapq
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.arrays import Floats, Mask, Rows

# Ascending, with no NaN.
Key = NDArray[np.floating[Any]]
# Keeps the best of the rest strictly behind the last match.
GAP = 0.001


def sort_key(values: Key, descending: bool) -> Key:
    """Rows without a value go last in either direction."""
    return np.where(np.isnan(values), np.inf, -values if descending else values)


def matches_first(scores: Floats, is_match: Mask) -> Floats:
    """Lowers the other rows together, if that is needed to put them after every match."""
    if is_match.all() or not is_match.any():
        return scores
    overlap = scores[~is_match].max() - scores[is_match].min() + GAP
    return scores if overlap <= 0 else np.where(is_match, scores, scores - overlap)


def leading(keys: Sequence[Key], count: int, name_of: Callable[[int], str] | None = None) -> Rows:
    """The places of the first `count` rows. Ties go by `name_of` a place, or else keep their order."""
    first = keys[0]
    if len(first) <= 4 * count:
        places = np.lexsort(keys[::-1])
    else:
        places = np.flatnonzero(first <= np.partition(first, count - 1)[count - 1])
        places = places[np.lexsort([key[places] for key in keys[::-1]])]
    if name_of is None:
        return places[:count]
    differs = np.zeros(max(len(places) - 1, 0), bool)
    for key in keys:
        differs |= (ordered := key[places])[1:] != ordered[:-1]
    if differs[:count].all():
        return places[:count]
    groups = np.r_[0, differs.cumsum()]
    end = groups.searchsorted(groups[:count][-1], "right")
    tied = places[:end].tolist()
    named = zip(groups[:end].tolist(), map(name_of, tied), tied, strict=True)
    return np.array([place for *_, place in heapq.nsmallest(count, named)], np.intp)
