"""The values that calls take and return."""

from collections.abc import Mapping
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


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    title: str = ""
    text: str = ""


@dataclass(slots=True)
class Signals:
    """The raw scores behind a result; None where that stage did not run."""

    vector: float | None = None
    keyword: float | None = None
    rerank: float | None = None
    coverage: float | None = None


@dataclass(slots=True)
class Hit:
    id: str
    title: str
    text: str
    score: float
    metadata: dict[str, Any]
    source: str
    signals: Signals


@dataclass(frozen=True, slots=True)
class SearchResult:
    hits: list[Hit]
    revision: str
    corrected_query: str


@dataclass(slots=True)
class RankedItem:
    id: str
    score: float
    signals: Signals


@dataclass(frozen=True, slots=True)
class RankResult:
    items: list[RankedItem]
    corrected_query: str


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
