"""Names for array types, and an array whose rows differ in length."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
# A scan is bound by memory traffic, so stored vectors are half as wide. Cosines move by about 0.00002.
Halves = NDArray[np.float16]
Rows = NDArray[np.intp]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Ragged(NamedTuple):
    """Any number of values for each row."""

    values: NDArray[Any]
    # Where each row's values begin, and then where the last ones end.
    starts: Rows

    @classmethod
    def of(cls, values: NDArray[Any], sizes: Rows) -> "Ragged":
        return cls(values, np.concatenate([np.zeros(1, np.intp), sizes.cumsum()]))

    @classmethod
    def join(cls, parts: Sequence["Ragged"]) -> "Ragged":
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        return cls.of(np.concatenate([part.values for part in parts]), sizes)

    def take(self, rows: Rows) -> "Ragged":
        sizes = self.starts[rows + 1] - self.starts[rows]
        return Ragged.of(self.values[ranges(self.starts[rows], sizes)], sizes)

    def row(self, row: int) -> NDArray[Any]:
        return self.values[self.starts[row] : self.starts[row + 1]]


def ranges(starts: Rows, sizes: Rows) -> Rows:
    """The numbers of all these ranges, one range after another."""
    numbers: Rows = (starts - sizes.cumsum() + sizes).repeat(sizes)
    numbers += np.arange(len(numbers))
    return numbers
