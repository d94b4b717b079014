"""The SQL catalog: the source of truth for documents. Every call blocks."""

import secrets
from collections.abc import Set
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from chaja import NotFound, Source
from embed_service.keys import text_key
from embed_service.storage import claims, derived
from embed_service.storage.records import Record
from embed_service.storage.tables import chunks, collections, documents, sources, tombstones
from embed_service.storage.writes import RECORDS, Plan, Write, plan
from service_kit.database import Database

# A replica further behind than this many commits reads the collection again.
TOMBSTONE_REVISIONS = 10_000


class Head(NamedTuple):
    """Identifies one state of a collection. tables.py explains the fields."""

    birth: str
    revision: int
    stamp: str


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

    def head(self, name: str) -> Head | None:
        with self._database.read() as connection:
            return _head(connection, name)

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
            changed = RECORDS.where(documents.c.collection == name, documents.c.revision > since)
            rows = connection.execute(changed.order_by(documents.c.revision, documents.c.id))
            records = list(map(Record._make, rows.all()))
            deleted = sa.select(tombstones.c.id_digest).where(
                tombstones.c.collection == name, tombstones.c.revision > since
            )
            return Delta(head, records, list(connection.scalars(deleted)), is_whole=since < 0)

    def search_keys(self, name: str, after: int, up_to: int) -> list[bytes]:
        """Of the documents that were last written between these revisions."""
        query = sa.select(documents.c.search_key).where(
            documents.c.collection == name, documents.c.revision > after, documents.c.revision <= up_to
        )
        with self._database.read() as connection:
            return list(connection.scalars(query))

    def preview(self, write: Write) -> Plan:
        with self._database.read() as connection:
            return plan(connection, write)

    def commit(self, write: Write, prepared: Set[bytes]) -> tuple[Plan, Head]:
        """`prepared` holds the search keys whose vectors were stored for this write, used or not."""
        try:
            return self._commit(write, prepared)
        except NotFound:
            # An edit that a drop overtook has stored the dropped documents' vectors again.
            if prepared:
                with self._database.write() as connection:
                    derived.forget_unused(connection, write.collection, prepared)
                self._database.erase_deleted()
            raise

    def _commit(self, write: Write, prepared: Set[bytes]) -> tuple[Plan, Head]:
        name = write.collection
        with self._database.write() as connection:
            head = self._lock(connection, name, write.creates)
            planned = plan(connection, write)
            if any(planned.counts):
                head = Head(head.birth, head.revision + 1, _token())
                _store(connection, name, head, planned)
                claims.follow(connection, name, planned)
            if write.settings is not None:
                _keep_settings(connection, write)
            doubtful = {*prepared, *(record.search_key for record in planned.displaced.values())}
            doubtful -= {record.search_key for record in planned.records}
            forgotten = derived.forget_unused(connection, name, doubtful)
        if planned.displaced or forgotten:
            self._database.erase_deleted()
        return planned, head

    def drop(self, name: str) -> Head:
        with self._database.write() as connection:
            head = self._lock(connection, name, creates=False)
            connection.execute(collections.delete().where(collections.c.name == name))
            derived.forget_collection(connection, name)
        self._database.erase_deleted()
        return head

    def claim(
        self, name: str, limit: int, seconds: int, max_bytes: int
    ) -> tuple[list[Record], claims.Backlog]:
        """Lends out documents that have no written phrasings."""
        with self._database.read() as connection:
            if not _head(connection, name):
                raise no_collection(name)
            backlog = claims.count(connection, name)
        if not (limit and backlog.documents):
            return [], backlog
        with self._database.write() as connection:
            self._lock(connection, name, creates=False)
            return claims.lease(connection, name, limit, seconds, max_bytes), backlog

    def read(
        self, name: str, where: sa.ColumnElement[bool], max_records: int, max_bytes: int
    ) -> tuple[Head, list[Record], bool]:
        """Records in id order up to either limit, and whether more match."""
        query = (
            RECORDS.where(documents.c.collection == name, where)
            .order_by(documents.c.id)
            .limit(max_records + 1)
        )
        with self._database.read() as connection:
            if not (head := _head(connection, name)):
                raise no_collection(name)
            records: list[Record] = []
            with connection.execute(query.execution_options(yield_per=32)) as rows:
                for record in map(Record._make, rows):
                    max_bytes -= record.size
                    if len(records) == max_records or (records and max_bytes < 0):
                        return head, records, True
                    records.append(record)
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

    def _lock(self, connection: sa.Connection, name: str, creates: bool) -> Head:
        """Takes the lock of the collection's row, so that revisions are given in commit order."""
        if creates:
            create = self._database.insert(collections).values(
                name=name, birth=_token(), revision=0, stamp=_token()
            )
            # Writing the row, new or not, takes its lock.
            same = {"birth": collections.c.birth}
            connection.execute(create.on_conflict_do_update(index_elements=["name"], set_=same))
        locking = sa.select(collections).where(collections.c.name == name).with_for_update()
        if not (row := connection.execute(locking).first()):
            raise no_collection(name)
        return Head(*row[1:])


def _store(connection: sa.Connection, name: str, head: Head, planned: Plan) -> None:
    stamped = {"collection": name, "revision": head.revision}
    for ids in chunks(planned.displaced):
        connection.execute(documents.delete().where(documents.c.collection == name, documents.c.id.in_(ids)))
    if planned.records:
        connection.execute(documents.insert(), [record._asdict() | stamped for record in planned.records])
    if planned.deleted_ids:
        rows = [{"id_digest": text_key(id), **stamped} for id in planned.deleted_ids]
        connection.execute(tombstones.insert(), rows)
        expired = tombstones.c.revision <= head.revision - TOMBSTONE_REVISIONS
        connection.execute(tombstones.delete().where(tombstones.c.collection == name, expired))
    advance = collections.update().where(collections.c.name == name)
    connection.execute(advance.values(revision=head.revision, stamp=head.stamp))


def _head(connection: sa.Connection, name: str) -> Head | None:
    row = connection.execute(sa.select(collections).where(collections.c.name == name)).first()
    return Head(*row[1:]) if row else None


def _keep_settings(connection: sa.Connection, write: Write) -> None:
    here = (sources.c.collection == write.collection, sources.c.name == write.source)
    connection.execute(sources.delete().where(*here))
    if write.settings:
        row = {"collection": write.collection, "name": write.source, "settings": write.settings.encode()}
        connection.execute(sources.insert(), row)


def _token() -> str:
    return secrets.token_hex(8)
