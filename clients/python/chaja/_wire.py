"""Between the SDK's values and the wire's messages."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct

from chaja import limits
from chaja.errors import InvalidRequest
from chaja.structs import from_struct, from_value, to_struct
from chaja.types import Condition, Document, FacetValue, Highlights, Hit, Item, RankedItem, Signals
from chaja.v1 import retrieval_pb2 as pb

T = TypeVar("T")
HasItems = TypeVar("HasItems", pb.RankRequest, pb.WarmItemsRequest)

ROLES = {"query": pb.TEXT_ROLE_QUERY, "passage": pb.TEXT_ROLE_PASSAGE}
MODES = {"hybrid": pb.SEARCH_MODE_HYBRID, "vector": pb.SEARCH_MODE_VECTOR, "keyword": pb.SEARCH_MODE_KEYWORD}

# Characters or bytes in one RPC: a few seconds of embedding on a small CPU, well within its deadline.
_BATCH_SIZE = 150_000


def choice(name: str, value: str, choices: Mapping[str, T]) -> T:
    if value not in choices:
        raise InvalidRequest(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices[value]


def query_fields(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of search or rank as request fields. Those not named here go as they are."""
    fields = {**arguments, "mode": choice("mode", arguments["mode"], MODES)}
    fields["where"] = where_field(fields["where"])
    if "ids" in fields:
        fields["ids"] = ids_field(fields["ids"])
    for name in "sort", "facets":
        many(name, fields[name])
    for name in "recent", "near":
        fields[name] = fields[name] and dataclasses.asdict(fields[name])
    return fields


def where_field(where: Mapping[str, Any] | None) -> Struct | None:
    return to_struct(where, "where") if where else None


def ids_field(ids: Iterable[str] | None) -> list[str]:
    """On the wire no ids means every document, so an empty list goes as an id that none can have."""
    return [] if ids is None else list(many("ids", ids)) or [""]


def many(name: str, values: Iterable[T]) -> Iterable[T]:
    if isinstance(values, str):
        raise InvalidRequest(f"{name} must be a list, not one string")
    return values


def batches(values: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    total = 0
    for value in values:
        weight = size(value)
        if batch and (len(batch) == limits.BATCH_DOCUMENTS or total + weight > _BATCH_SIZE):
            yield batch
            batch, total = [], 0
        batch.append(value)
        total += weight
    if batch:
        yield batch


def document_batches(documents: Iterable[Document]) -> list[list[pb.Document]]:
    messages = [
        pb.Document(
            id=document.id,
            title=document.title,
            text=document.text,
            metadata=to_struct(document.metadata, f"the metadata of document {document.id!r}"),
            source=document.source,
            phrasings=many("phrasings", document.phrasings),
        )
        for document in documents
    ]
    # The service sees one batch at a time, so it would miss a repeat across two.
    seen: set[str] = set()
    for message in messages:
        if message.id in seen:
            raise InvalidRequest(f"duplicate document id {message.id!r}")
        seen.add(message.id)
    return list(batches(messages, pb.Document.ByteSize))


def with_items(request: HasItems, items: Iterable[Item]) -> HasItems:
    add = request.items.add
    for item in items:
        added = add(id=item.id, title=item.title, text=item.text)
        if item.phrasings:
            added.phrasings.extend(many("phrasings", item.phrasings))
        if item.metadata:
            added.metadata.CopyFrom(to_struct(item.metadata, f"the metadata of item {item.id!r}"))
    return request


def to_document(message: pb.Document) -> Document:
    return Document(
        message.id,
        message.text,
        message.title,
        from_struct(message.metadata),
        message.source,
        tuple(message.phrasings),
        tuple(message.written_phrasings),
        tuple(message.pinned_phrasings),
    )


def to_signals(message: pb.Signals) -> Signals:
    # Spelt out: a loop over the fields takes twice as long, for each of Rank's items.
    has = message.HasField
    return Signals(
        message.vector if has("vector") else None,
        message.keyword if has("keyword") else None,
        message.rerank if has("rerank") else None,
        message.coverage if has("coverage") else None,
        message.phrasing if has("phrasing") else None,
        dict(message.adjustments) if message.adjustments else {},
        message.distance_km if has("distance_km") else None,
    )


def to_highlights(result: pb.Hit | pb.RankedItem) -> Highlights | None:
    if not result.HasField("highlights"):
        return None
    fields = result.highlights.title, result.highlights.text
    return Highlights(*([(span.start, span.end) for span in spans] for spans in fields))


def to_ranked_item(item: pb.RankedItem) -> RankedItem:
    return RankedItem(item.id, item.score, to_signals(item.signals), to_highlights(item))


def summary_fields(response: pb.SearchResponse | pb.RankResponse) -> dict[str, Any]:
    """What both replies say of the results as a whole."""
    return {
        "corrected_query": response.corrected_query,
        "total": response.total,
        "facets": {
            facet.key: [FacetValue(from_value(each.value), each.count) for each in facet.values]
            for facet in response.facets
        },
        "conditions": [
            Condition(each.text, from_struct(each.where), each.without) for each in response.conditions
        ],
        "unknown_keys": list(response.unknown_keys),
    }


def to_hit(hit: pb.Hit) -> Hit:
    metadata, signals = from_struct(hit.metadata), to_signals(hit.signals)
    return Hit(
        hit.id,
        hit.title,
        hit.text,
        hit.score,
        metadata,
        hit.source,
        signals,
        to_highlights(hit),
        hit.truncated,
    )


def to_flat(kind: type[T], message: Message) -> T:
    """For values whose fields are all scalars with the message's names."""
    dataclass: Any = kind
    return kind(*(getattr(message, field.name) for field in dataclasses.fields(dataclass)))
