"""The values that calls take and return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["query", "passage"]
Mode = Literal["hybrid", "vector", "keyword"]


@dataclass(frozen=True, slots=True)
class Embedding:
    values: list[float]
    truncated: bool


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    title: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    source: str = ""
    # Other ways in which people ask for it. They are searched, and never part of a hit.
    phrasings: Sequence[str] = ()
    # These two are read back, and ignored in a write: see write_phrasings and pin_phrasings.
    written_phrasings: Sequence[str] = ()
    pinned_phrasings: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    title: str = ""
    text: str = ""
    phrasings: Sequence[str] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Recent:
    """Tilts the order towards what is newer. `key` holds a time in Unix seconds."""

    key: str
    half_life_days: float = 7


@dataclass(frozen=True, slots=True)
class Near:
    """A place: `within_km` filters by it, `half_life_km` boosts by it, and "distance:asc" sorts by it."""

    latitude: float
    longitude: float
    within_km: float = 0
    half_life_km: float = 0
    latitude_key: str = "lat"
    longitude_key: str = "lng"


@dataclass(slots=True)
class Signals:
    """The raw scores behind a result; None where that stage did not run."""

    vector: float | None = None
    keyword: float | None = None
    rerank: float | None = None
    coverage: float | None = None
    phrasing: float | None = None
    # What each listing rule or boost added to the score.
    adjustments: dict[str, float] = field(default_factory=dict)
    distance_km: float | None = None


@dataclass(slots=True)
class Highlights:
    """Each pair is a slice of the title or the text."""

    title: list[tuple[int, int]]
    text: list[tuple[int, int]]


@dataclass(frozen=True, slots=True)
class FacetValue:
    value: Any
    count: int


@dataclass(frozen=True, slots=True)
class Condition:
    """A part of the query that was obeyed: as the filter `where`, or by leaving out `without`."""

    text: str
    where: dict[str, Any]
    without: str


@dataclass(slots=True)
class Hit:
    id: str
    title: str
    text: str
    score: float
    metadata: dict[str, Any]
    source: str
    signals: Signals
    highlights: Highlights | None = None
    # `text` is an excerpt, and the document has more.
    truncated: bool = False


@dataclass(frozen=True, slots=True)
class SearchResult:
    hits: list[Hit]
    revision: str
    corrected_query: str
    # How many match, on all pages together.
    total: int = 0
    facets: dict[str, list[FacetValue]] = field(default_factory=dict)
    conditions: list[Condition] = field(default_factory=list)
    # Keys that the request names and that nothing has.
    unknown_keys: list[str] = field(default_factory=list)
    # The vector index could not be reached.
    keywords_only: bool = False


@dataclass(slots=True)
class RankedItem:
    id: str
    score: float
    signals: Signals
    highlights: Highlights | None = None


@dataclass(frozen=True, slots=True)
class RankResult:
    items: list[RankedItem]
    corrected_query: str
    # How many match, on all pages together.
    total: int = 0
    facets: dict[str, list[FacetValue]] = field(default_factory=dict)
    conditions: list[Condition] = field(default_factory=list)
    # Keys that the request names and that nothing has.
    unknown_keys: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Suggestion:
    text: str
    documents: int


@dataclass(frozen=True, slots=True)
class MetadataKey:
    name: str
    types: list[str]


@dataclass(frozen=True, slots=True)
class MetadataChanges:
    revision: str
    unknown_ids: list[str]


@dataclass(frozen=True, slots=True)
class Claim:
    document: Document
    version: str


@dataclass(frozen=True, slots=True)
class Unphrased:
    """The counts cover every document without written phrasings, claimed or not."""

    claims: list[Claim]
    documents: int
    characters: int


@dataclass(frozen=True, slots=True)
class SourceChanges:
    added: int
    changed: int
    removed: int
    revision: str


@dataclass(frozen=True, slots=True)
class Collection:
    name: str
    documents: int
    revision: str


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    documents: int
    settings: str


@dataclass(frozen=True, slots=True)
class DocumentPage:
    documents: list[Document]
    next_page_token: str
    revision: str


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    engine: str
    precision: str
    dimensions: int
    window: int
    pooling: str
    query_prefix: str
    passage_prefix: str
    fingerprint: str
    threads: int
