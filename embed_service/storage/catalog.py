"""The SQL catalog: the source of truth for documents. Every call blocks."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from chaja import InvalidRequest, NotFound, Source
from embed_service.keys import text_key
from embed_service.storage.tables import Record, collections, documents, sources, tombstones
from service_kit.database import Database

# A replica further behind than this many commits reads the collection again.
TOMBSTONE_REVISIONS = 10_000

_RECORDS = sa.select(documents.c.id, documents.c.source, documents.c.digest, documents.c.content)


class Head(NamedTuple):
    """Identifies one state of a collection. tables.py explains the fields."""

    birth: str
    revision: int
    stamp: str


class Counts(NamedTuple):
    added: int
    changed: int
    removed: int


@dataclass(frozen=True)
class Write:
    collection: str
    records: Sequence[Record] = ()
    deleted_ids: Sequence[str] = ()
    # If set, this source's other documents are deleted.
    source: str | None = None
    settings: str | None = None
    # Whether a missing collection is made.
    creates: bool = True


@dataclass(frozen=True)
class Delta:
    """What changed in a collection since a known head."""

    head: Head
    records: list[Record]
    # Hashes of the deleted ids.
    deleted: list[bytes]
    # The records are the whole collection, and replace whatever the reader had.
    is_whole: bool


def no_collection(name: str) -> NotFound:
    return NotFound(f"there is no collection {name!r}")


class Catalog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.is_shared = database.is_shared

    def heads(self) -> dict[str, Head]:
        with self._database.read() as connection:
            return {name: Head(*rest) for name, *rest in connection.execute(sa.select(collections))}

    def changes_since(self, name: str, known: Head | None) -> Delta | None:
        """None if the collection does not exist."""
        with self._database.read() as connection:
            if not (head := _head(connection, name)):
                return None
            since = -1
            if known and known.birth == head.birth:
                behind = head.revision - known.revision
                if known == head or 0 < behind <= TOMBSTONE_REVISIONS:
                    since = known.revision
            changed = _RECORDS.where(documents.c.collection == name, documents.c.revision > since)
            rows = connection.execute(changed.order_by(documents.c.revision, documents.c.id))
            records = [Record(*row) for row in rows]
            deleted = sa.select(tombstones.c.id_digest).where(
                tombstones.c.collection == name, tombstones.c.revision > since
            )
            return Delta(head, records, list(connection.scalars(deleted)), is_whole=since < 0)

    def preview(self, write: Write) -> Counts:
        with self._database.read() as connection:
            return _plan(connection, write)[0]

    def commit(self, write: Write) -> Counts:
        name = write.collection
        with self._database.write() as connection:
            if not (write.creates or _head(connection, name)):
                raise no_collection(name)
            # Writing the row, new or not, takes its lock; so revisions are given in commit order.
            create = self._database.insert(collections).values(
                name=name, birth=_token(), revision=0, stamp=_token()
            )
            locking = create.on_conflict_do_update(
                index_elements=["name"], set_={"birth": collections.c.birth}
            )
            revision = connection.execute(locking.returning(collections.c.revision)).scalar_one() + 1
            counts, records, deleted_ids = _plan(connection, write)
            if any(counts):
                self._store(connection, name, revision, records, deleted_ids)
            if write.settings is not None:
                _keep_settings(connection, write)
        if counts.changed or counts.removed:
            self._database.erase_deleted()
        return counts

    def drop(self, name: str) -> None:
        with self._database.write() as connection:
            if not connection.execute(collections.delete().where(collections.c.name == name)).rowcount:
                raise no_collection(name)
        self._database.erase_deleted()

    def read(
        self, name: str, where: sa.ColumnElement[bool], max_records: int, max_bytes: int
    ) -> tuple[Head, list[Record], bool]:
        """Records in id order up to either limit, and whether more match."""
        query = (
            _RECORDS.where(documents.c.collection == name, where)
            .order_by(documents.c.id)
            .limit(max_records + 1)
        )
        with self._database.read() as connection:
            if not (head := _head(connection, name)):
                raise no_collection(name)
            records: list[Record] = []
            with connection.execute(query.execution_options(yield_per=32)) as rows:
                for row in rows:
                    max_bytes -= len(row.content.encode()) + len(row.id.encode()) + len(row.source.encode())
                    if len(records) == max_records or (records and max_bytes < 0):
                        return head, records, True
                    records.append(Record(*row))
            return head, records, False

    def sources(self, name: str) -> list[Source]:
        counted = sa.select(documents.c.source, sa.func.count()).group_by(documents.c.source)
        stored = sa.select(sources.c.name, sources.c.settings).where(sources.c.collection == name)
        with self._database.read() as connection:
            if not _head(connection, name):
                raise no_collection(name)
            counts = dict(connection.execute(counted.where(documents.c.collection == name)).all())
            settings = {source: data.decode() for source, data in connection.execute(stored)}
        names = sorted({*counts, *settings} - {""})
        return [Source(source, counts.get(source, 0), settings.get(source, "")) for source in names]

    def _store(
        self,
        connection: sa.Connection,
        name: str,
        revision: int,
        records: list[Record],
        deleted_ids: list[str],
    ) -> None:
        stamped = {"collection": name, "revision": revision}
        for ids in _chunks([*deleted_ids, *(record.id for record in records)]):
            connection.execute(
                documents.delete().where(documents.c.collection == name, documents.c.id.in_(ids))
            )
        if records:
            rows = [
                {
                    "id": each.id,
                    "source": each.source,
                    "digest": each.digest,
                    "content": each.content,
                    **stamped,
                }
                for each in records
            ]
            connection.execute(documents.insert(), rows)
        if deleted_ids:
            connection.execute(
                tombstones.insert(), [{"id_digest": text_key(id), **stamped} for id in deleted_ids]
            )
            expired = tombstones.c.revision <= revision - TOMBSTONE_REVISIONS
            connection.execute(tombstones.delete().where(tombstones.c.collection == name, expired))
        advance = collections.update().where(collections.c.name == name)
        connection.execute(advance.values(revision=revision, stamp=_token()))


def _head(connection: sa.Connection, name: str) -> Head | None:
    row = connection.execute(sa.select(collections).where(collections.c.name == name)).first()
    return Head(*row[1:]) if row else None


def _keep_settings(connection: sa.Connection, write: Write) -> None:
    here = (sources.c.collection == write.collection, sources.c.name == write.source)
    connection.execute(sources.delete().where(*here))
    if write.settings:
        row = {"collection": write.collection, "name": write.source, "settings": write.settings.encode()}
        connection.execute(sources.insert(), row)


def _plan(connection: sa.Connection, write: Write) -> tuple[Counts, list[Record], list[str]]:
    """The records that differ from what is stored, and the stored ids to delete."""
    here = documents.c.collection == write.collection
    ids = [record.id for record in write.records]
    summary = sa.select(documents.c.id, documents.c.source, documents.c.digest).where(here)
    stored = {
        row.id: row
        for chunk in _chunks([*ids, *write.deleted_ids])
        for row in connection.execute(summary.where(documents.c.id.in_(chunk)))
    }
    deleted_ids = [id for id in dict.fromkeys(write.deleted_ids) if id in stored]
    if write.source is not None:
        if taken := next((row for row in stored.values() if row.source != write.source), None):
            raise InvalidRequest(
                f"the id {taken.id[:60]!r} belongs to another source, {taken.source[:60]!r}; "
                "delete that document first, or choose another id"
            )
        before = connection.scalars(sa.select(documents.c.id).where(here, documents.c.source == write.source))
        deleted_ids = list(set(before).difference(ids))
    records = [
        each for each in write.records if each.id not in stored or stored[each.id].digest != each.digest
    ]
    changed = sum(record.id in stored for record in records)
    return Counts(len(records) - changed, changed, len(deleted_ids)), records, deleted_ids


def _chunks(ids: list[str]) -> Iterator[Iterable[str]]:
    # Databases cap a statement's parameters.
    return (ids[start : start + 1000] for start in range(0, len(ids), 1000))


def _token() -> str:
    return secrets.token_hex(8)
