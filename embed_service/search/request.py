"""What a Search or a Rank asks for, once checked, and what it gets."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from chaja import Mode, Near, Recent
from embed_service.retrieval.index.filters import Filter, Scalar, keys_in
from embed_service.retrieval.query.conditions import Condition
from embed_service.retrieval.ranking.ranking import NOTHING, Ranking

# The sort key that means the distance from `near`, when that is given.
DISTANCE = "distance"

Spans = list[tuple[int, int]]


@dataclass(slots=True)
class Request:
    text: str
    top_k: int
    # A stored collection's ties go by id, and its hits carry excerpts. A Rank's ties keep their order.
    is_stored: bool = False
    mode: Mode = "hybrid"
    rerank: bool = False
    dynamic_top_k: bool = False
    listings: bool = False
    distinct: bool = False
    use_phrasings: bool = True
    matches_only: bool = False
    highlights: bool = False
    offset: int = 0
    similar_to: str = ""
    where: Filter | None = None
    ids: Sequence[str] = ()
    # Each key, and whether it descends.
    sort: Sequence[tuple[str, bool]] = ()
    facets: Sequence[str] = ()
    recent: Recent | None = None
    near: Near | None = None

    def keys(self) -> list[str]:
        """The metadata keys that it names."""
        keys = keys_in(self.where) if self.where else []
        keys += [key for key, _ in self.sort if key != DISTANCE or not self.near]
        keys += self.facets
        if self.recent:
            keys.append(self.recent.key)
        if self.near:
            keys += [self.near.latitude_key, self.near.longitude_key]
        return keys


@dataclass(slots=True)
class Results:
    page: Ranking = NOTHING
    # One for each row of the page, where wanted.
    excerpts: Sequence[str] = ()
    highlights: Sequence[tuple[Spans, Spans]] = ()
    total: int = 0
    facets: dict[str, list[tuple[Scalar, int]]] = field(default_factory=dict)
    corrected: str = ""
    conditions: Sequence[Condition] = ()
    unknown_keys: Sequence[str] = ()
    keywords_only: bool = False
