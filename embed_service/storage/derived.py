"""The catalog's copies of what is costly to make from a document: its vectors and its analysis.

They are found by its search key, and go in the commit that removes the last document with that key.
Every call blocks.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple

import sqlalchemy as sa

from embed_service.storage.tables import analyses, chunks, collections, documents, vectors
from service_kit.database import Database

KEY_BYTES = 8
# How long the vectors of an unfinished write, or of another model, are kept for whoever may still need them.
GRACE_SECONDS = 24 * 3600


class Packed(NamedTuple):
    """One document's vectors: its passages', then its phrasings'."""

    passages: int
    # A little-endian int64 for each, which stands for its text and role.
    vector_keys: bytes
    halves: bytes

    def each(self) -> Iterator[tuple[bytes, bytes]]:
        """Each vector's key and values."""
        count = len(self.vector_keys) // KEY_BYTES
        width = len(self.halves) // count
        for at in range(count):
            key = self.vector_keys[at * KEY_BYTES : (at + 1) * KEY_BYTES]
            yield key, self.halves[at * width : (at + 1) * width]


class Derived:
    def __init__(self, database: Database, model: str) -> None:
        self._database = database
        self._model = model

    def vectors(self, name: str, search_keys: Iterable[bytes]) -> dict[bytes, Packed]:
        found = self._read(vectors, Packed._fields, name, search_keys, model=self._model)
        # SQLite's own checks miss one kind of damage: a value whose last page is zeroed.
        return {row[0]: Packed(*row[1:]) for row in found if not row[-1].endswith(bytes(8))}

    def vector_keys(self, name: str, search_keys: Iterable[bytes]) -> dict[bytes, bytes]:
        return dict(self._read(vectors, ["vector_keys"], name, search_keys, model=self._model))

    def analyses(self, name: str, search_keys: Iterable[bytes], maker: str) -> dict[bytes, bytes]:
        return dict(self._read(analyses, ["analysis"], name, search_keys, maker=maker))

    def put_vectors(self, name: str, made: Mapping[bytes, Packed]) -> None:
        shared = {"collection": name, "model": self._model, "made_at": time.time()}
        rows = [{**shared, "search_key": key, **made[key]._asdict()} for key in sorted(made)]
        with self._database.write() as connection:
            connection.execute(self._upsert(vectors), rows)

    def put_analyses(self, name: str, made: Mapping[bytes, bytes], maker: str) -> None:
        """Nothing is kept of a document that was deleted meanwhile: neither these nor its new vectors."""
        rows = [
            {"collection": name, "search_key": key, "maker": maker, "analysis": made[key]} for key in made
        ]
        with self._database.write() as connection:
            connection.execute(sa.select(collections).where(collections.c.name == name).with_for_update())
            connection.execute(self._upsert(analyses), rows)
            forgotten = forget_unused(connection, name, made.keys())
        if forgotten:
            self._database.erase_deleted()

    def sweep_unfinished(self) -> None:
        self._sweep(vectors.c.made_at < time.time() - GRACE_SECONDS, ~_is_used(vectors))

    def sweep_other_models(self, idle_seconds: float) -> None:
        """Deletes the vectors of other models that have stored none for this long."""
        others = sa.select(vectors.c.model).where(vectors.c.model != self._model).group_by(vectors.c.model)
        with self._database.read() as connection:
            is_idle = sa.func.max(vectors.c.made_at) <= time.time() - idle_seconds
            idle = connection.scalars(others.having(is_idle)).all()
        if idle:
            self._sweep(vectors.c.model.in_(idle))

    def _sweep(self, *conditions: sa.ColumnElement[bool]) -> None:
        # Looking takes long in a large catalog, so it is done without the lock that writers need.
        with self._database.read() as connection:
            if not connection.scalar(sa.select(vectors.c.model).where(*conditions).limit(1)):
                return
        with self._database.write() as connection:
            connection.execute(vectors.delete().where(*conditions))
        self._database.erase_deleted()

    def _read(
        self, table: sa.Table, columns: Iterable[str], name: str, keys: Iterable[bytes], **equal: str
    ) -> list[Any]:
        """In plain SQL: SQLAlchemy takes longer to bind a list of keys than the database to find them."""
        mark = "%s" if self._database.is_shared else "?"
        conditions = " AND ".join(f"{column} = {mark}" for column in ("collection", *equal))
        select = f"SELECT search_key, {', '.join(columns)} FROM {table.name} WHERE {conditions}"
        rows: list[Any] = []
        with self._database.read() as connection:
            for chunk in chunks(keys):
                query = f"{select} AND search_key IN ({', '.join([mark] * len(chunk))})"
                rows += connection.exec_driver_sql(query, (name, *equal.values(), *chunk)).all()
        return rows

    def _upsert(self, table: sa.Table) -> sa.Executable:
        insert = self._database.insert(table)
        rest = {column.name: insert.excluded[column.name] for column in table.c if not column.primary_key}
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=rest)


def forget_unused(connection: sa.Connection, name: str, search_keys: Set[bytes]) -> int:
    """Part of a commit. Returns how many rows went."""
    forgotten = 0
    for table in (vectors, analyses):
        unused = table.delete().where(table.c.collection == name, ~_is_used(table))
        for chunk in chunks(search_keys):
            forgotten += connection.execute(unused.where(table.c.search_key.in_(chunk))).rowcount
    return forgotten


def forget_collection(connection: sa.Connection, name: str) -> None:
    for table in (vectors, analyses):
        connection.execute(table.delete().where(table.c.collection == name))


def _is_used(table: sa.Table) -> sa.Exists:
    return sa.exists().where(
        documents.c.collection == table.c.collection, documents.c.search_key == table.c.search_key
    )
