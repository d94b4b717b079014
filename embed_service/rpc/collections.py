"""The RPCs that write and read documents: each method is named after one."""

from collections.abc import AsyncIterator, Callable

import sqlalchemy as sa

from chaja import InvalidRequest, limits
from chaja.v1 import retrieval_pb2 as pb
from embed_service.models.embedder import Embedder
from embed_service.rpc.checks import check_count, check_key, check_length, check_text
from embed_service.rpc.documents import PAGE_BYTES, collection_name, to_message, to_records
from embed_service.storage.catalog import Head
from embed_service.storage.mirror import View
from embed_service.storage.records import Record
from embed_service.storage.store import Store
from embed_service.storage.tables import documents
from embed_service.storage.threads import in_thread
from embed_service.storage.writes import Write


class Collections:
    def __init__(self, embedder: Embedder, store: Store, revision: Callable[[Head], str]) -> None:
        self._embedder = embedder
        self._store = store
        self._revision = revision

    async def Upsert(self, request: pb.UpsertRequest) -> pb.UpsertResponse:
        name = collection_name(request.collection)
        self._admit_write()
        write = Write(name, await to_records(request.documents))
        _, head = await self._store.commit(write, await self._store.prepare(write))
        return pb.UpsertResponse(revision=self._revision(head))

    async def Delete(self, request: pb.DeleteRequest) -> pb.DeleteResponse:
        name, ids = collection_name(request.collection), _ids(request)
        plan, head = await self._store.commit(Write(name, deleted_ids=ids, creates=False))
        return pb.DeleteResponse(deleted=plan.counts.removed, revision=self._revision(head))

    async def ReplaceSource(self, stream: AsyncIterator[pb.ReplaceSourceRequest]) -> pb.ReplaceSourceResponse:
        first = message = await anext(stream, None)
        if first is None:
            raise InvalidRequest("the stream is empty: its first message must name a collection and a source")
        name = collection_name(first.collection)
        check_text("source", first.source, limits.ID_CHARS)
        check_key("source", first.source, limits.ID_CHARS)
        check_length("settings", first.settings, limits.SOURCE_SETTINGS_CHARS)
        self._admit_write()
        records: dict[str, Record] = {}
        prepared: set[bytes] = set()
        size = 0
        while message is not None:
            _check_continues(first, message)
            batch = await to_records(message.documents, first.source)
            if repeated := next((record.id for record in batch if record.id in records), None):
                raise InvalidRequest(f"the stream has a duplicate id: {repeated[:60]!r}")
            records |= {record.id: record for record in batch}
            size += message.ByteSize()
            check_count("documents in one source", len(records), limits.SOURCE_DOCUMENTS)
            check_count("bytes in one source", size, limits.SOURCE_BYTES)
            if not first.dry_run:
                prepared |= await self._store.prepare(Write(name, batch))
            message = await anext(stream, None)

        settings = first.settings if first.HasField("settings") else None
        write = Write(name, list(records.values()), source=first.source, settings=settings)
        if first.dry_run:
            plan = await in_thread(self._store.catalog.preview, write)
            return pb.ReplaceSourceResponse(**plan.counts._asdict())
        # Only the whole source tells which sections have moved, and bring phrasings with them.
        plan, head = await self._store.commit(write, prepared | await self._store.prepare(write))
        return pb.ReplaceSourceResponse(**plan.counts._asdict(), revision=self._revision(head))

    async def GetCollection(self, request: pb.GetCollectionRequest) -> pb.Collection:
        name = collection_name(request.collection)
        return self._describe(name, await self._store.view(name))

    async def ListCollections(self, request: pb.ListCollectionsRequest) -> pb.ListCollectionsResponse:
        views = self._store.views()
        return pb.ListCollectionsResponse(
            collections=[self._describe(name, views[name]) for name in sorted(views)]
        )

    async def DropCollection(self, request: pb.DropCollectionRequest) -> pb.DropCollectionResponse:
        await self._store.drop(collection_name(request.collection))
        return pb.DropCollectionResponse()

    async def GetDocuments(self, request: pb.GetDocumentsRequest) -> pb.GetDocumentsResponse:
        name, ids = collection_name(request.collection), _ids(request)
        head, records, has_more = await in_thread(
            self._store.catalog.read, name, documents.c.id.in_(ids), len(ids), limits.MESSAGE_BYTES
        )
        if has_more:
            raise InvalidRequest(f"these documents pass {limits.MESSAGE_BYTES:,} bytes; ask for fewer")
        by_id = {record.id: record for record in records}
        found = [to_message(by_id[id]) for id in dict.fromkeys(ids) if id in by_id]
        return pb.GetDocumentsResponse(documents=found, revision=self._revision(head))

    async def ListDocuments(self, request: pb.ListDocumentsRequest) -> pb.ListDocumentsResponse:
        name = collection_name(request.collection)
        check_count("documents on a page", request.page_size, limits.BATCH_DOCUMENTS)
        check_key("page_token", request.page_token, limits.ID_CHARS)
        check_key("source", request.source, limits.ID_CHARS)
        from_source = documents.c.source == request.source if request.HasField("source") else sa.true()
        where = sa.and_(documents.c.id > request.page_token, from_source)
        head, records, has_more = await in_thread(
            self._store.catalog.read, name, where, request.page_size or 100, PAGE_BYTES
        )
        return pb.ListDocumentsResponse(
            documents=map(to_message, records),
            next_page_token=records[-1].id if has_more else "",
            revision=self._revision(head),
        )

    async def ListSources(self, request: pb.ListSourcesRequest) -> pb.ListSourcesResponse:
        sources = await in_thread(self._store.catalog.sources, collection_name(request.collection))
        return pb.ListSourcesResponse(
            sources=[
                pb.Source(name=each.name, documents=each.documents, settings=each.settings)
                for each in sources
            ]
        )

    def _admit_write(self) -> None:
        self._embedder.scheduler.admit(self._embedder.scheduler.bulk)

    def _describe(self, name: str, view: View) -> pb.Collection:
        return pb.Collection(name=name, documents=len(view.snapshot), revision=self._revision(view.head))


def _ids(request: pb.DeleteRequest | pb.GetDocumentsRequest) -> list[str]:
    check_count("ids", len(request.ids), limits.BATCH_DOCUMENTS)
    for index, id in enumerate(request.ids):
        check_key(f"ids[{index}]", id, limits.ID_CHARS)
    return request.ids[:]


def _check_continues(first: pb.ReplaceSourceRequest, message: pb.ReplaceSourceRequest) -> None:
    opening = dict(first.ListFields())
    for field, value in message.ListFields():
        if field.name != "documents" and value != opening.get(field):
            raise InvalidRequest(f"{field.name} is set by the stream's first message and cannot change")
