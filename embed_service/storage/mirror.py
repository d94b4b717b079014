"""One collection as this process holds it in memory."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from embed_service.keys import text_key
from embed_service.retrieval.analysis import analyse
from embed_service.retrieval.index.snapshot import Entry, Snapshot
from embed_service.storage.catalog import Delta, Head
from embed_service.storage.tables import Record

# A large load is applied in steps, to bound the memory that analysing its text takes.
_ENTRIES_PER_STEP = 4_000


class View(NamedTuple):
    """An immutable state of the collection, for readers."""

    head: Head
    snapshot: Snapshot


class _Member(NamedTuple):
    id: str
    digest: bytes
    passage_keys: tuple[bytes, ...]


class Mirror:
    def __init__(self, head: Head) -> None:
        self.view = View(head, Snapshot(analyse))
        # How many passages use each vector; documents can share one.
        self.uses: Counter[bytes] = Counter()
        # By the hash of the id, which is all that a tombstone holds.
        self._members: dict[bytes, _Member] = {}

    def holds(self, record: Record) -> bool:
        member = self._members.get(text_key(record.id))
        return member is not None and member.digest == record.digest

    def apply(self, delta: Delta, entry_by_digest: Mapping[bytes, Entry]) -> list[bytes]:
        """Blocks. Returns the keys of vectors that nothing uses any more."""
        entries = [entry_by_digest[record.digest] for record in delta.records]
        members = {
            text_key(record.id): _Member(
                record.id, record.digest, tuple(text_key(passage.text) for passage in entry.passages)
            )
            for record, entry in zip(delta.records, entries, strict=True)
        }
        gone = {key: self._members[key] for key in (*delta.deleted, *members) if key in self._members}

        snapshot = self.view.snapshot
        if deleted_ids := [member.id for key, member in gone.items() if key not in members]:
            snapshot = snapshot.apply([], deleted_ids)
        for start in range(0, len(entries), _ENTRIES_PER_STEP):
            snapshot = snapshot.apply(entries[start : start + _ENTRIES_PER_STEP], [])
        self.view = View(delta.head, snapshot)

        for key in gone:
            del self._members[key]
        self._members |= members
        released = [key for member in gone.values() for key in member.passage_keys]
        self.uses.update(key for member in members.values() for key in member.passage_keys)
        self.uses.subtract(released)
        unused = [key for key in set(released) if not self.uses[key]]
        for key in unused:
            del self.uses[key]
        return unused
