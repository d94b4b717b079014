"""An immutable view of a collection."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.passages import Passage


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    title: str
    text: str
    source: str
    metadata: dict[str, Any]
    passages: list[Passage]
    vectors: NDArray[np.float32]


@dataclass(frozen=True)
class Snapshot:
    entries: dict[str, Entry]

    @classmethod
    def empty(cls, dimensions: int) -> "Snapshot":
        return cls({})

    def apply(self, entries: Sequence[Entry], deleted_ids: Collection[str]) -> "Snapshot":
        kept = {id: entry for id, entry in self.entries.items() if id not in deleted_ids}
        return Snapshot(kept | {entry.id: entry for entry in entries})

    def __len__(self) -> int:
        return len(self.entries)
