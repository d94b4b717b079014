"""The RPCs that change a part of stored documents: each method is named after one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from chaja import NotFound, limits
from chaja.structs import to_struct
from chaja.v1 import retrieval_pb2 as pb
from embed_service import bulk
from embed_service.models.embedder import Embedder
from embed_service.rpc.checks import check_count, check_ids, check_key, check_text
from embed_service.rpc.documents import PAGE_BYTES, collection_name, to_message, to_metadata, to_phrasings
from embed_service.storage.catalog import Head
from embed_service.storage.records import Content
from embed_service.storage.store import Store
from embed_service.storage.threads import in_thread
from embed_service.storage.writes import Edit, Plan, Write

DEFAULT_LEASE_SECONDS = 120
LONGEST_LEASE_SECONDS = 24 * 3600


class Edits:
    def __init__(self, embedder: Embedder, store: Store, revision: Callable[[Head], str]) -> None:
        self._scheduler = embedder.scheduler
        self._store = store
        self._revision = revision

    async def UpdateMetadata(self, request: pb.UpdateMetadataRequest) -> pb.UpdateMetadataResponse:
        name = collection_name(request.collection)
        check_count("updates", len(request.updates), limits.BATCH_DOCUMENTS)
        check_ids("updates", [update.id for update in request.updates])
        edits = dict(await bulk.collect((update.id, _merging(update)) for update in request.updates))
        plan, head = await self._store.commit(Write(name, edits=edits, creates=False))
        return pb.UpdateMetadataResponse(revision=self._revision(head), unknown_ids=plan.skipped_ids)

    async def ClaimUnphrased(self, request: pb.ClaimUnphrasedRequest) -> pb.ClaimUnphrasedResponse:
        name = collection_name(request.collection)
        check_count("documents to claim", request.limit, limits.BATCH_DOCUMENTS)
        check_count("seconds of lease", request.lease_seconds, LONGEST_LEASE_SECONDS)
        seconds = request.lease_seconds or DEFAULT_LEASE_SECONDS
        records, backlog = await in_thread(
            self._store.catalog.claim, name, request.limit, seconds, PAGE_BYTES
        )
        claims = (pb.Claim(document=to_message(each), version=each.decode().version) for each in records)
        return pb.ClaimUnphrasedResponse(claims=await bulk.collect(claims), **backlog._asdict())

    async def WritePhrasings(self, request: pb.WritePhrasingsRequest) -> pb.WritePhrasingsResponse:
        name = collection_name(request.collection)
        check_count("documents", len(request.documents), limits.BATCH_DOCUMENTS)
        check_ids("documents", [written.id for written in request.documents])
        edits = dict(await bulk.collect((written.id, _writing(written)) for written in request.documents))
        plan, revision = await self._rephrase(name, edits)
        return pb.WritePhrasingsResponse(stored=len(edits) - len(plan.skipped_ids), revision=revision)

    async def PinPhrasings(self, request: pb.PinPhrasingsRequest) -> pb.PinPhrasingsResponse:
        name = collection_name(request.collection)
        check_text("id", request.id, limits.ID_CHARS)
        document = _name_of(request.id)
        add, remove = to_phrasings("add", request.add), to_phrasings("remove", request.remove)
        plan, revision = await self._rephrase(name, {request.id: partial(_pin, document, add, remove)})
        if plan.skipped_ids:
            raise NotFound(f"there is no {document} in the collection {name!r}")
        return pb.PinPhrasingsResponse(revision=revision)

    async def _rephrase(self, name: str, edits: dict[str, Edit]) -> tuple[Plan, str]:
        self._scheduler.admit(self._scheduler.bulk)
        write = Write(name, edits=edits, creates=False)
        plan, head = await self._store.commit(write, await self._store.prepare(write))
        return plan, self._revision(head)


def _name_of(id: str) -> str:
    name = f"document {id[:60]!r}"
    check_key(f"the id of {name}", id, limits.ID_CHARS)
    return name


def _merging(update: pb.MetadataUpdate) -> Edit:
    name = _name_of(update.id)
    changes = to_metadata(name, update.metadata)

    def merge(content: Content) -> Content:
        kept: dict[str, Any] = {key: value for key, value in content.metadata.items() if key not in changes}
        merged = kept | {key: value for key, value in changes.items() if value is not None}
        size = to_struct(merged, "metadata").ByteSize()
        check_count(f"bytes of metadata in {name} after the update", size, limits.METADATA_BYTES)
        return replace(content, metadata=merged)

    return merge


def _writing(written: pb.WrittenPhrasings) -> Edit:
    name = _name_of(written.id)
    check_text(f"the version of {name}", written.version, limits.ID_CHARS)
    phrasings = to_phrasings(name, written.phrasings)
    return lambda content: replace(content, written=phrasings) if content.version == written.version else None


def _pin(name: str, add: list[str], remove: list[str], content: Content) -> Content:
    pinned = [each for each in dict.fromkeys([*(content.pinned or ()), *add]) if each not in remove]
    check_count(f"pinned phrasings in {name}", len(pinned), limits.PHRASINGS)
    return replace(content, pinned=pinned or None)
