"""What a write asks for, and what it would change in the documents that are stored."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import sqlalchemy as sa

from chaja import InvalidRequest
from embed_service.storage.records import Content, Record
from embed_service.storage.tables import chunks, documents

RECORDS = sa.select(*(documents.c[name] for name in Record._fields))

# Gives the new content, or None to pass the document over. The commit runs it on the latest content.
Edit = Callable[[Content], Content | None]


@dataclass(frozen=True)
class Write:
    collection: str
    records: Sequence[Record] = ()
    deleted_ids: Sequence[str] = ()
    # By id. An edit never brings a document back.
    edits: Mapping[str, Edit] = field(default_factory=dict)
    # If set, this source's other documents are deleted.
    source: str | None = None
    settings: str | None = None
    # Whether a missing collection is made.
    creates: bool = True


class Counts(NamedTuple):
    added: int
    changed: int
    removed: int


@dataclass(frozen=True)
class Plan:
    # Only those that differ from what is stored.
    records: list[Record]
    deleted_ids: list[str]
    # The stored records that these two displace, by id.
    displaced: dict[str, Record]
    # Of the edits that found no document or passed it over.
    skipped_ids: list[str]

    @property
    def counts(self) -> Counts:
        changed = len(self.displaced) - len(self.deleted_ids)
        return Counts(len(self.records) - changed, changed, len(self.deleted_ids))


def plan(connection: sa.Connection, write: Write) -> Plan:
    here = RECORDS.where(documents.c.collection == write.collection)

    def read(ids: Iterable[str]) -> dict[str, Record]:
        queries = (here.where(documents.c.id.in_(chunk)) for chunk in chunks(ids))
        return {row.id: Record(*row) for query in queries for row in connection.execute(query)}

    ids = [record.id for record in write.records]
    stored, deleted = read([*ids, *write.edits]), read(write.deleted_ids)
    if write.source is not None:
        if taken := next((each for each in stored.values() if each.source != write.source), None):
            raise InvalidRequest(
                f"the id {taken.id[:60]!r} belongs to another source, {taken.source[:60]!r}; "
                "delete that document first, or choose another id"
            )
        before = here.with_only_columns(documents.c.id).where(documents.c.source == write.source)
        deleted = read(set(connection.scalars(before)).difference(ids))

    def differs(record: Record) -> bool:
        return record.id not in stored or stored[record.id].digest != record.digest

    records = list(filter(differs, write.records))
    earlier = {record.id: stored[record.id] for record in records if record.id in stored}
    if write.source is not None:
        earlier = _predecessors(records, [*earlier.values(), *deleted.values()])
    records = [_inheriting(each, earlier[each.id]) if each.id in earlier else each for each in records]

    skipped_ids = []
    for id, edit in write.edits.items():
        if id in stored and (content := edit(stored[id].decode())):
            records.append(Record.encode(id, stored[id].source, content))
        else:
            skipped_ids.append(id)
    records = list(filter(differs, records))
    replaced = {record.id: stored[record.id] for record in records if record.id in stored}
    return Plan(records, list(deleted), replaced | deleted, skipped_ids)


def _inheriting(record: Record, earlier: Record) -> Record:
    """The record with what a write does not carry: written and pinned phrasings, and perhaps the source."""
    new, old = record.decode(), earlier.decode()
    written = old.written if (new.title, new.text) == (old.title, old.text) else None
    content = replace(new, written=written, pinned=old.pinned)
    return Record.encode(record.id, record.source or earlier.source, content)


def _predecessors(new: Sequence[Record], old: Sequence[Record]) -> dict[str, Record]:
    """What each new record of a source used to be, by its id.

    A file's ids come from its headings and their order, so a section can get a new id, or another's.
    """
    if not old:
        return {}
    likenesses: list[Callable[[str, Content], Hashable]] = [
        lambda id, content: (id, content.title, content.text),
        lambda id, content: (content.title, content.text),
        lambda id, content: id,
        lambda id, content: content.text.strip(),
    ]
    old_by_id = {record.id: record for record in old}
    seeking, free = ({record.id: record.decode() for record in records} for records in (new, old))
    found = {}
    for likeness in likenesses:
        candidates = _only_holders(free, likeness)
        for value, id in _only_holders(seeking, likeness).items():
            if value in candidates:
                found[id] = old_by_id[candidates[value]]
                del seeking[id], free[candidates[value]]
    return found


def _only_holders(
    contents: Mapping[str, Content], likeness: Callable[[str, Content], Hashable]
) -> dict[Hashable, str]:
    """The id behind each value that exactly one document has."""
    holders: dict[Hashable, list[str]] = {}
    for id, content in contents.items():
        holders.setdefault(likeness(id, content), []).append(id)
    return {value: ids[0] for value, ids in holders.items() if value and len(ids) == 1}
