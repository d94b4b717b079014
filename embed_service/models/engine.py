"""What the scheduler runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from chaja import Role

Floats = NDArray[np.float32]


@dataclass(slots=True)
class Tokens:
    """One text as a model reads it."""

    ids: list[int]
    types: list[int]
    truncated: bool
    text: str
    role: Role

    def __len__(self) -> int:
        return len(self.ids)


# Texts packed into one sequence. The attention mask keeps them from affecting one another.
Row = Sequence[Tokens]
# Short texts share rows of this length. Attention's cost grows with a row's length, used or not.
SHARED_ROW = 64
# Large enough to spread the cost of reading the weights, and small enough to free its core soon.
BATCH_TOKENS = 7 * SHARED_ROW


def padded(length: int) -> int:
    """The row length for a longer text. It keeps shapes few, and attention is fastest on multiples of 16."""
    step = 1 << max(4, length.bit_length() - 4)
    return -(-length // step) * step


class Engine(Protocol):
    name: str
    precision: str
    dimensions: int

    def run(self, rows: Sequence[Row], wide: bool) -> Floats:
        """One result for each text, in order. A wide run uses every core; any other uses one."""
