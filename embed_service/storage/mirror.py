"""One collection as this process holds it in memory."""

from collections.abc import Sequence
from typing import NamedTuple

from embed_service.keys import text_key
from embed_service.retrieval.index.corpus import Nearest
from embed_service.retrieval.index.snapshot import Snapshot
from embed_service.storage.catalog import Head


class View(NamedTuple):
    """An immutable state of the collection, for readers."""

    head: Head
    snapshot: Snapshot
    # Set when the snapshot does not hold every vector.
    nearest: Nearest | None = None


class Mirror:
    def __init__(self, head: Head) -> None:
        self.view = View(head, Snapshot())
        # A tombstone holds only the hash of an id.
        self._id_by_hash: dict[bytes, str] = {}

    def advance(
        self, head: Head, snapshot: Snapshot, added_ids: Sequence[str], deleted: Sequence[bytes]
    ) -> None:
        """Blocks. `snapshot` has the new documents already; `deleted` holds the hashes of ids."""
        added = {text_key(id): id for id in added_ids}
        gone = {key for key in deleted if key in self._id_by_hash and key not in added}
        if gone:
            snapshot = snapshot.apply([], [self._id_by_hash[key] for key in gone])
        self.view = View(head, snapshot)
        for key in gone:
            del self._id_by_hash[key]
        self._id_by_hash |= added
