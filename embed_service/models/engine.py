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


# Texts that lie in one sequence. The attention mask keeps them from affecting one another.
Row = Sequence[Tokens]
# Short queries share rows of this length, on graphs of a fixed shape, which answer soonest.
SHARED_ROW = 48
SHARED_ROWS = 2
# Other texts run on a graph that takes any shape. Their batch is large enough to spread the cost of changing
# shape and reading the weights, and small enough to free its core soon.
BATCH_TOKENS = 992


def shares_rows(text: Tokens) -> bool:
    """The two kinds of graph round differently. So the text alone picks one, and its batch never does."""
    return text.role == "query" and len(text.ids) <= SHARED_ROW


def padded(length: int) -> int:
    """The length at which a text with its own row is attended to.

    It keeps shapes few, and attention is fastest on multiples of 16.
    """
    step = 1 << max(4, length.bit_length() - 4)
    return -(-length // step) * step


class Engine(Protocol):
    name: str
    precision: str
    dimensions: int

    def run(self, rows: Sequence[Row], wide: bool) -> Floats:
        """One result for each text, in order. A wide run uses every core; any other uses one."""
