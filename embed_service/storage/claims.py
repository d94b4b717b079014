"""Which documents wait for written phrasings, and which of them a writer has on loan. Every call blocks."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from embed_service.storage.records import Record
from embed_service.storage.tables import chunks, documents, unphrased
from embed_service.storage.writes import RECORDS, Plan


class Backlog(NamedTuple):
    documents: int
    characters: int


def count(connection: sa.Connection, name: str) -> Backlog:
    totals = sa.select(sa.func.count(), sa.func.coalesce(sa.func.sum(unphrased.c.characters), 0))
    return Backlog(*connection.execute(totals.where(unphrased.c.collection == name)).one())


def lease(connection: sa.Connection, name: str, limit: int, seconds: int, max_bytes: int) -> list[Record]:
    """The caller holds the collection's lock."""
    here, now = unphrased.c.collection == name, time.time()
    # Those never tried come first, so that a document which always fails holds up no other.
    free = sa.select(unphrased.c.id).where(here, unphrased.c.leased_until <= now)
    ids = connection.scalars(free.order_by(unphrased.c.leased_until, unphrased.c.id).limit(limit)).all()
    wanted = RECORDS.where(documents.c.collection == name, documents.c.id.in_(ids)).order_by(documents.c.id)
    records: list[Record] = []
    with connection.execute(wanted.execution_options(yield_per=32)) as rows:
        for record in map(Record._make, rows):
            if (max_bytes := max_bytes - record.size) < 0 and records:
                break
            records.append(record)
    taken = unphrased.c.id.in_([record.id for record in records])
    connection.execute(unphrased.update().where(here, taken).values(leased_until=now + seconds))
    return records


def follow(connection: sa.Connection, name: str, plan: Plan) -> None:
    """Part of a commit. A loan outlasts every change but one to the title or the text."""
    ended, waiting = list(plan.deleted_ids), []
    for record in plan.records:
        content = record.decode()
        if earlier := plan.displaced.get(record.id):
            old = earlier.decode()
            if (old.title, old.text, old.written) == (content.title, content.text, content.written):
                continue
            ended.append(record.id)
        if content.written is None:
            characters = len(content.title) + len(content.text)
            waiting.append({"collection": name, "id": record.id, "characters": characters, "leased_until": 0})
    for ids in chunks(ended):
        connection.execute(unphrased.delete().where(unphrased.c.collection == name, unphrased.c.id.in_(ids)))
    if waiting:
        connection.execute(unphrased.insert(), waiting)
