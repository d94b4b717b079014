"""Each call, written once for both clients.

A call is a generator: it yields an RPC's name and request, is sent the response, and returns the result.
If the RPC fails, the yield raises.
"""

import re
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any, TypeVar

from chaja import _wire
from chaja.errors import InvalidRequest
from chaja.structs import to_struct
from chaja.types import (
    Claim,
    Collection,
    Document,
    DocumentPage,
    Embedding,
    Item,
    MetadataChanges,
    MetadataKey,
    Model,
    RankResult,
    Role,
    SearchResult,
    Source,
    SourceChanges,
    Suggestion,
    Unphrased,
)
from chaja.v1 import retrieval_pb2 as pb

T = TypeVar("T")
Call = Generator[tuple[str, Any], Any, T]


def embed(texts: Iterable[str], role: Role) -> Call[list[Embedding]]:
    wire_role = _wire.choice("role", role, _wire.ROLES)
    batches = _wire.batches(_wire.many("texts", texts), len)
    responses = yield from _each("Embed", batches, lambda batch: pb.EmbedRequest(texts=batch, role=wire_role))
    return [
        Embedding(each.values[:], each.truncated) for response in responses for each in response.embeddings
    ]


def search(**fields: Any) -> Call[SearchResult]:
    response = yield "Search", pb.SearchRequest(**_wire.query_fields(fields))
    hits = [_wire.to_hit(hit) for hit in response.hits]
    return SearchResult(
        hits, response.revision, keywords_only=response.keywords_only, **_wire.summary_fields(response)
    )


def rank(items: Iterable[Item], **fields: Any) -> Call[RankResult]:
    request = pb.RankRequest(**_wire.query_fields(fields))
    response = yield "Rank", _wire.with_items(request, items)
    return RankResult(
        [_wire.to_ranked_item(item) for item in response.items], **_wire.summary_fields(response)
    )


def suggest(
    collection: str, query: str, top_k: int, where: Mapping[str, Any] | None, ids: Iterable[str] | None
) -> Call[list[Suggestion]]:
    request = pb.SuggestRequest(
        collection=collection,
        query=query,
        top_k=top_k,
        where=_wire.where_field(where),
        ids=_wire.ids_field(ids),
    )
    response = yield "Suggest", request
    return [_wire.to_flat(Suggestion, each) for each in response.suggestions]


def list_keys(collection: str) -> Call[list[MetadataKey]]:
    response = yield "ListKeys", pb.ListKeysRequest(collection=collection)
    return [MetadataKey(key.name, list(key.types)) for key in response.keys]


def warm_items(items: Iterable[Item]) -> Call[None]:
    batches = _wire.batches(items, lambda item: sum(map(len, (item.title, item.text, *item.phrasings))))
    yield from _each("WarmItems", batches, lambda batch: _wire.with_items(pb.WarmItemsRequest(), batch))


def upsert(collection: str, documents: Iterable[Document]) -> Call[str]:
    batches = _wire.document_batches(documents) or [[]]
    responses = yield from _each(
        "Upsert", batches, lambda batch: pb.UpsertRequest(collection=collection, documents=batch)
    )
    return str(responses[-1].revision)


def update_metadata(collection: str, updates: Mapping[str, Mapping[str, Any]]) -> Call[MetadataChanges]:
    messages = (
        pb.MetadataUpdate(id=id, metadata=to_struct(metadata, f"the metadata of document {id!r}"))
        for id, metadata in updates.items()
    )
    batches = list(_wire.batches(messages, pb.MetadataUpdate.ByteSize)) or [[]]
    responses = yield from _each(
        "UpdateMetadata",
        batches,
        lambda batch: pb.UpdateMetadataRequest(collection=collection, updates=batch),
    )
    return MetadataChanges(responses[-1].revision, [id for each in responses for id in each.unknown_ids])


def claim_unphrased(collection: str, limit: int, lease_seconds: int) -> Call[Unphrased]:
    request = pb.ClaimUnphrasedRequest(collection=collection, limit=limit, lease_seconds=lease_seconds)
    response = yield "ClaimUnphrased", request
    claims = [Claim(_wire.to_document(claim.document), claim.version) for claim in response.claims]
    return Unphrased(claims, response.documents, response.characters)


def write_phrasings(collection: str, written: Iterable[tuple[Claim, Iterable[str]]]) -> Call[int]:
    messages = (
        pb.WrittenPhrasings(
            id=claim.document.id, version=claim.version, phrasings=_wire.many("phrasings", phrasings)
        )
        for claim, phrasings in written
    )
    batches = _wire.batches(messages, pb.WrittenPhrasings.ByteSize)
    responses = yield from _each(
        "WritePhrasings",
        batches,
        lambda batch: pb.WritePhrasingsRequest(collection=collection, documents=batch),
    )
    return sum(response.stored for response in responses)


def pin_phrasings(collection: str, id: str, add: Iterable[str], remove: Iterable[str]) -> Call[str]:
    request = pb.PinPhrasingsRequest(
        collection=collection, id=id, add=_wire.many("add", add), remove=_wire.many("remove", remove)
    )
    response = yield "PinPhrasings", request
    return str(response.revision)


def delete(collection: str, ids: Iterable[str]) -> Call[int]:
    batches = _wire.batches(_wire.many("ids", ids), len)
    responses = yield from _each(
        "Delete", batches, lambda batch: pb.DeleteRequest(collection=collection, ids=batch)
    )
    return sum(response.deleted for response in responses)


def replace_source(
    collection: str, source: str, documents: Iterable[Document], settings: str | None, dry_run: bool
) -> Call[SourceChanges]:
    first = pb.ReplaceSourceRequest(collection=collection, source=source, settings=settings, dry_run=dry_run)
    rest = [pb.ReplaceSourceRequest(documents=batch) for batch in _wire.document_batches(documents)]
    response = yield "ReplaceSource", iter([first, *rest])
    return _wire.to_flat(SourceChanges, response)


def get_documents(collection: str, ids: Iterable[str]) -> Call[list[Document]]:
    batches = _wire.batches(_wire.many("ids", ids), len)
    responses = yield from _each(
        "GetDocuments", batches, lambda batch: pb.GetDocumentsRequest(collection=collection, ids=batch)
    )
    return [_wire.to_document(document) for response in responses for document in response.documents]


def list_documents(
    collection: str, source: str | None, page_size: int, page_token: str
) -> Call[DocumentPage]:
    request = pb.ListDocumentsRequest(
        collection=collection, source=source, page_size=page_size, page_token=page_token
    )
    response = yield "ListDocuments", request
    documents = [_wire.to_document(document) for document in response.documents]
    return DocumentPage(documents, response.next_page_token, response.revision)


def list_sources(collection: str) -> Call[list[Source]]:
    response = yield "ListSources", pb.ListSourcesRequest(collection=collection)
    return [_wire.to_flat(Source, source) for source in response.sources]


def get_collection(collection: str) -> Call[Collection]:
    response = yield "GetCollection", pb.GetCollectionRequest(collection=collection)
    return _wire.to_flat(Collection, response)


def list_collections() -> Call[list[Collection]]:
    response = yield "ListCollections", pb.ListCollectionsRequest()
    return [_wire.to_flat(Collection, collection) for collection in response.collections]


def drop_collection(collection: str) -> Call[None]:
    yield "DropCollection", pb.DropCollectionRequest(collection=collection)


def get_model() -> Call[Model]:
    response = yield "GetModel", pb.GetModelRequest()
    return _wire.to_flat(Model, response)


def _each(rpc: str, batches: Iterable[list[T]], to_request: Callable[[list[T]], Any]) -> Call[list[Any]]:
    """One RPC for each batch. The index in an error such as `texts[3] is empty` is into the whole list."""
    responses = []
    sent = 0
    try:
        for batch in batches:
            responses.append((yield rpc, to_request(batch)))
            sent += len(batch)
    except InvalidRequest as error:
        message = re.sub(r"^(\w+)\[(\d+)", lambda at: f"{at[1]}[{int(at[2]) + sent}", str(error))
        raise InvalidRequest(message) from None
    return responses
