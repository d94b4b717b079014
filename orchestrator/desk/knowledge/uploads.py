"""A file's preview, and the confirmation that stores exactly what it showed."""

import asyncio
import hashlib
import json
import time
import uuid
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel

import chaja
from orchestrator import limits
from orchestrator.conversations.address import digest
from orchestrator.conversations.locks import Locks
from orchestrator.conversations.store import Store
from orchestrator.conversations.tables import uploads
from orchestrator.desk.knowledge.reading import Choices, Job, Reading, read_file
from orchestrator.errors import ApiError


@dataclass(frozen=True, slots=True)
class SectionText:
    id: str
    title: str
    text: str
    metadata: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ChangedSection(SectionText):
    previous_title: str
    previous_text: str
    previous_metadata: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class UploadPreview:
    id: str
    source: str
    expires_at: datetime
    added: list[SectionText]
    changed: list[ChangedSection]
    removed: list[SectionText]
    unchanged: int
    kept_internal: list[str]
    notes: list[str]
    # Places that look misread.
    warnings: list[str]


class _Plan(BaseModel):
    source: str
    documents: list[chaja.Document]
    settings: str | None
    # The ids that a sheet gave its rows, which another sheet may give too.
    own_ids: list[str] = []
    # A hash of what the source held when the preview was made.
    replaces: str


class Uploads:
    def __init__(self, store: Store, locks: Locks) -> None:
        self._store, self._locks = store, locks
        self._slots = asyncio.Semaphore(limits.UPLOADS_AT_ONCE)

    async def preview(
        self,
        client: chaja.AsyncClient,
        collection: str,
        file_name: str,
        receive: Callable[[], Awaitable[bytes]],
        choices: Choices,
        source: str = "",
    ) -> UploadPreview:
        if self._slots.locked():
            raise ApiError(429, f"{limits.UPLOADS_AT_ONCE} files are already being read: try again shortly")
        async with self._slots:
            data = await receive()
            stored = await _settings_by_source(client, collection)
            job = Job(file_name, source or _source_for(file_name, stored), choices, stored)
            reading = await _read(client, collection, job, data)
            source = reading.source
            # The service refuses now what it would refuse at the confirmation.
            await client.replace_source(collection, source, reading.documents, dry_run=True)
            old = await _documents_of(client, collection, source) if source in stored else []
            replaces = await asyncio.to_thread(_fingerprint, old, stored.get(source, ""))
            plan = _Plan(
                source=source,
                documents=reading.documents,
                settings=reading.settings,
                own_ids=reading.own_ids,
                replaces=replaces,
            )
            upload_id, expires_at = await self._store.write(_keep, collection, plan)
            return await asyncio.to_thread(_compare, upload_id, source, expires_at, old, reading)

    async def confirm(
        self, client: chaja.AsyncClient, collection: str, upload_id: str
    ) -> chaja.SourceChanges:
        plan = await self._store.read(_load, collection, upload_id)
        async with self._locks.hold(digest("upload", collection)):
            stored = await _settings_by_source(client, collection)
            old = await _documents_of(client, collection, plan.source) if plan.source in stored else []
            if await asyncio.to_thread(_fingerprint, old, stored.get(plan.source, "")) != plan.replaces:
                raise ApiError(409, "this file's sections have changed since the preview: upload it again")
            if await _other_holders(client, collection, plan.source, plan.own_ids):
                raise ApiError(409, "another file has taken its ids since the preview: upload it again")
            changes = await client.replace_source(
                collection, plan.source, plan.documents, settings=plan.settings
            )
            await self.discard(collection, upload_id)
        return changes

    async def discard(self, collection: str, upload_id: str) -> None:
        await self._store.write(_delete, collection, upload_id)


def forget_unconfirmed(connection: sa.Connection) -> None:
    connection.execute(sa.delete(uploads).where(uploads.c.expires_at < time.time()))


async def _settings_by_source(client: chaja.AsyncClient, collection: str) -> dict[str, str]:
    try:
        return {source.name: source.settings for source in await client.list_sources(collection)}
    except chaja.NotFound:
        return {}


def _source_for(file_name: str, sources: Collection[str]) -> str:
    """`chaja index` puts folders before a name that several files have."""
    name = PurePosixPath(file_name).name
    namesakes = sorted(source for source in sources if PurePosixPath(source).name == name)
    if len(namesakes) > 1:
        raise ApiError(409, f"several files have this name; choose with source: {', '.join(namesakes[:10])}")
    return namesakes[0] if namesakes else name


async def _read(client: chaja.AsyncClient, collection: str, job: Job, data: bytes) -> Reading:
    reading = await read_file(job, data)
    if others := await _other_holders(client, collection, job.source, reading.own_ids):
        reading = await read_file(replace(job, prefix_ids=True), data)
        reading.notes.append(
            f"{min(others) or 'an upsert'} already uses some of its ids, so they start with “{job.source}#”; "
            "to have a file take another's place, give source"
        )
    return reading


async def _other_holders(
    client: chaja.AsyncClient, collection: str, source: str, ids: Sequence[str]
) -> set[str]:
    """The other sources that have documents with these ids."""
    try:
        holders = await client.get_documents(collection, ids) if ids else []
    except chaja.NotFound:
        return set()
    return {document.source for document in holders} - {source}


async def _documents_of(client: chaja.AsyncClient, collection: str, source: str) -> list[chaja.Document]:
    documents: list[chaja.Document] = []
    token = ""
    while True:
        page = await client.list_documents(collection, source=source, page_size=500, page_token=token)
        documents += page.documents
        if len(documents) > 2 * limits.UPLOAD_SECTIONS:
            raise ApiError(400, f"{source} has too many sections to preview: use `chaja index`")
        if not (token := page.next_page_token):
            return documents


def _shown(document: chaja.Document) -> tuple[str, str, Mapping[str, Any]]:
    return document.title, document.text, document.metadata


def _content(document: chaja.Document) -> tuple[object, ...]:
    """What comes from the file. Written and pinned phrasings do not."""
    return document.id, *_shown(document), list(document.phrasings)


def _fingerprint(documents: Sequence[chaja.Document], settings: str) -> str:
    return hashlib.sha256(
        json.dumps([settings, *map(_content, documents)], sort_keys=True).encode()
    ).hexdigest()


def _compare(
    upload_id: str, source: str, expires_at: float, old: Sequence[chaja.Document], reading: Reading
) -> UploadPreview:
    before = {document.id: document for document in old}
    added, changed = [], []
    for new in reading.documents:
        previous = before.pop(new.id, None)
        if previous is None:
            added.append(SectionText(new.id, *_shown(new)))
        elif _content(previous) != _content(new):
            changed.append(ChangedSection(new.id, *_shown(new), *_shown(previous)))
    return UploadPreview(
        id=upload_id,
        source=source,
        expires_at=datetime.fromtimestamp(int(expires_at), UTC),
        added=added,
        changed=changed,
        removed=[SectionText(each.id, *_shown(each)) for each in before.values()],
        unchanged=len(reading.documents) - len(added) - len(changed),
        kept_internal=reading.left_out,
        notes=reading.notes,
        warnings=reading.warnings,
    )


def _keep(connection: sa.Connection, collection: str, plan: _Plan) -> tuple[str, float]:
    """The oldest previews make room."""
    upload_id, expires_at = uuid.uuid4().hex, time.time() + limits.PENDING_UPLOAD_SECONDS
    row = {
        "id": upload_id,
        "collection": collection,
        "plan": plan.model_dump_json(),
        "expires_at": expires_at,
    }
    connection.execute(sa.insert(uploads), row)
    oldest = sa.select(uploads.c.id).order_by(uploads.c.expires_at.desc()).offset(limits.PENDING_UPLOADS)
    connection.execute(sa.delete(uploads).where(uploads.c.id.in_(oldest)))
    return upload_id, expires_at


def _load(connection: sa.Connection, collection: str, upload_id: str) -> _Plan:
    query = sa.select(uploads.c.plan).filter_by(id=upload_id, collection=collection)
    plan = connection.scalar(query.where(uploads.c.expires_at > time.time()))
    if plan is None:
        raise ApiError(404, "there is no such preview: it has expired, or was confirmed or discarded")
    return _Plan.model_validate_json(plan)


def _delete(connection: sa.Connection, collection: str, upload_id: str) -> None:
    connection.execute(sa.delete(uploads).filter_by(id=upload_id, collection=collection))
