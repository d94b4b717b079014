"""Between the SDK's values and the wire's messages."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from google.protobuf.message import Message

from chaja import limits
from chaja.errors import InvalidRequest
from chaja.structs import from_struct, to_struct
from chaja.types import Document, Hit, Item, Signals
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
    if "where" in fields:
        fields["where"] = to_struct(fields["where"], "where") if fields["where"] else None
    return fields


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
        add(id=item.id, title=item.title, text=item.text)
    return request


def to_document(message: pb.Document) -> Document:
    return Document(message.id, message.text, message.title, from_struct(message.metadata), message.source)


def to_signals(message: pb.Signals) -> Signals:
    # Spelt out: a loop over the fields takes twice as long, for each of Rank's items.
    has = message.HasField
    return Signals(
        message.vector if has("vector") else None,
        message.keyword if has("keyword") else None,
        message.rerank if has("rerank") else None,
        message.coverage if has("coverage") else None,
    )


def to_hit(hit: pb.Hit) -> Hit:
    metadata = from_struct(hit.metadata)
    return Hit(hit.id, hit.title, hit.text, hit.score, metadata, hit.source, to_signals(hit.signals))


def to_flat(kind: type[T], message: Message) -> T:
    """For values whose fields are all scalars with the message's names."""
    dataclass: Any = kind
    return kind(*(getattr(message, field.name) for field in dataclasses.fields(dataclass)))
