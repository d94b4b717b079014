"""Applies a filter to many documents' metadata at once."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.arrays import Mask
from embed_service.retrieval.index.filters import GROUPS, NEGATIONS, RANGES, Filter, Group, Scalar, is_number
from service_kit.text import normalize


class Values:
    """Values, each with the row that it belongs to."""

    def __init__(self, cells: Sequence[tuple[int, Scalar]]) -> None:
        self._rows = np.array([row for row, _ in cells], np.intp)
        self._numbers = np.array([value if is_number(value) else np.nan for _, value in cells], np.float64)
        self._code_of: dict[Hashable, int] = {}
        codes = [self._code_of.setdefault(_identity(value), len(self._code_of)) for _, value in cells]
        self._codes = np.array(codes, np.intp)

    def rows_where(self, operator: str, values: Sequence[Scalar]) -> NDArray[np.intp]:
        if operator in RANGES:
            return self._rows.compress(RANGES[operator](self._numbers, float(values[0])))
        is_wanted = np.zeros(len(self._code_of) + 1, bool)
        is_wanted[[self._code_of.get(_identity(value), -1) for value in values]] = True
        return self._rows.compress(is_wanted[self._codes])


def _identity(value: Scalar) -> Hashable:
    """True is not 1, and Hangul is the same composed or not."""
    if isinstance(value, bool):
        return (value,)
    return normalize("NFC", value) if isinstance(value, str) else value


class Columns:
    """A key's column is built when a filter first names it."""

    def __init__(self, metadata: Sequence[Mapping[str, Any]]) -> None:
        self._metadata = metadata
        self._built: dict[tuple[str, bool], Values] = {}

    def matching(self, where: Filter) -> Mask:
        if isinstance(where, Group):
            return reduce(GROUPS[where.operator], map(self.matching, where.members))
        operator = NEGATIONS.get(where.operator, where.operator)
        mask = np.zeros(len(self._metadata), bool)
        if where.key in self._keys:
            mask[self._column(where.key, operator == "$contains").rows_where(operator, where.values)] = True
        return ~mask if where.operator in NEGATIONS else mask

    @cached_property
    def _keys(self) -> set[str]:
        return set().union(*self._metadata)

    def _column(self, key: str, in_lists: bool) -> Values:
        if (key, in_lists) not in self._built:
            cells = [(row, metadata.get(key)) for row, metadata in enumerate(self._metadata)]
            if in_lists:
                cells = [(row, member) for row, value in cells if isinstance(value, list) for member in value]
            scalars = [(row, value) for row, value in cells if isinstance(value, str | int | float)]
            self._built[key, in_lists] = Values(scalars)
        return self._built[key, in_lists]
