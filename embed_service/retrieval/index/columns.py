"""Documents' metadata by key, for filters, sorts, boosts and facets."""

import heapq
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.arrays import Mask, Rows
from embed_service.retrieval.index.filters import GROUPS, NEGATIONS, RANGES, Filter, Group, Scalar, is_number
from service_kit.text import normalize

Doubles = NDArray[np.float64]

_TYPES = {str: "text", int: "number", float: "number", bool: "boolean", list: "list"}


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

    def numbers(self, rows: int) -> Doubles:
        numbers = np.full(rows, np.nan)
        numbers[self._rows] = self._numbers
        return numbers

    def counts(self, is_counted: Mask) -> Counter[Hashable]:
        counts = np.bincount(self._codes[is_counted[self._rows]])
        found = np.flatnonzero(counts)
        return Counter(dict(zip(self._identities[found].tolist(), counts[found].tolist(), strict=True)))

    @cached_property
    def _identities(self) -> NDArray[np.object_]:
        return np.fromiter(self._code_of, object, len(self._code_of))


def _identity(value: Scalar) -> Hashable:
    """True is not 1, and Hangul is the same composed or not."""
    if isinstance(value, bool):
        return (value,)
    return normalize("NFC", value) if isinstance(value, str) else value


class Columns:
    """One batch of documents. A key's column is built when a request first names it."""

    def __init__(self, metadata: Sequence[Mapping[str, Any]]) -> None:
        self.metadata = metadata
        self._built: dict[tuple[str, bool], Values] = {}

    def matching(self, where: Filter) -> Mask:
        if isinstance(where, Group):
            return reduce(GROUPS[where.operator], map(self.matching, where.members))
        operator = NEGATIONS.get(where.operator, where.operator)
        mask = np.zeros(len(self.metadata), bool)
        mask[self.values(where.key, operator == "$contains").rows_where(operator, where.values)] = True
        return ~mask if where.operator in NEGATIONS else mask

    @cached_property
    def holders(self) -> dict[str, dict[str, Rows]]:
        """The rows that have each key, by the type of its value."""
        found: dict[str, dict[str, list[int]]] = {}
        for row, metadata in enumerate(self.metadata):
            for key, value in metadata.items():
                if kind := _TYPES.get(type(value)):
                    found.setdefault(key, {}).setdefault(kind, []).append(row)
        return {key: {kind: np.array(rows) for kind, rows in kinds.items()} for key, kinds in found.items()}

    def values(self, key: str, in_lists: bool) -> Values:
        """The key's plain values, or the members of its lists."""
        if key not in self.holders:
            return _NO_VALUES
        if (key, in_lists) not in self._built:
            cells = [(row, metadata.get(key)) for row, metadata in enumerate(self.metadata)]
            if in_lists:
                cells = [(row, member) for row, value in cells if isinstance(value, list) for member in value]
            scalars = {(row, _identity(value)): value for row, value in cells if isinstance(value, Scalar)}
            self._built[key, in_lists] = Values([(row, value) for (row, _), value in scalars.items()])
        return self._built[key, in_lists]


_NO_VALUES = Values([])


class Table:
    """The metadata of a whole corpus, by its row numbers."""

    def __init__(self, batches: Sequence[Columns], alive: Mask | None) -> None:
        self._batches = batches
        self._alive = alive

    def keys(self) -> dict[str, list[str]]:
        """The keys of living rows in order, each with the types of its values."""
        names = sorted({key for batch in self._batches for key in batch.holders})
        return {key: types for key in names if (types := self.types(key))}

    def types(self, key: str, among: Mask | None = None) -> list[str]:
        """Empty if no living row, or none `among` those given, has the key."""
        return sorted(
            {
                kind
                for batch, is_counted in self._split(self._alive if among is None else among)
                for kind, rows in batch.holders.get(key, {}).items()
                if is_counted[rows].any()
            }
        )

    def matching(self, where: Filter) -> Mask:
        return np.concatenate([batch.matching(where) for batch in self._batches])

    def numbers(self, key: str) -> Doubles:
        """NaN for a row whose value is not a number."""
        return np.concatenate([each.values(key, False).numbers(len(each.metadata)) for each in self._batches])

    def text_ranks(self, key: str, rows: Rows) -> Doubles:
        """Where each row's text comes among those of `rows`. NaN for a row whose value is not text."""
        metadata = [each for batch in self._batches for each in batch.metadata]
        texts = [value if isinstance(value := metadata[row].get(key), str) else None for row in rows.tolist()]
        known = sorted({text for text in texts if text is not None}, key=lambda text: normalize("NFC", text))
        rank_of: dict[str | None, int] = {text: rank for rank, text in enumerate(known)}
        return np.array([rank_of.get(text, np.nan) for text in texts], np.float64)

    def commonest(self, key: str, among: Mask, count: int) -> list[tuple[Scalar, int]]:
        """Values with how many rows have them. Each member of a list counts."""
        counts = Counter[Any]()
        for batch, is_counted in self._split(among):
            for in_lists in False, True:
                counts.update(batch.values(key, in_lists).counts(is_counted))
        leading = heapq.nsmallest(count, counts.items(), key=lambda each: (-each[1], str(each[0])))
        return [(value[0] if isinstance(value, tuple) else value, rows) for value, rows in leading]

    def _split(self, mask: Mask | None) -> Iterator[tuple[Columns, Mask]]:
        start = 0
        for batch in self._batches:
            size = len(batch.metadata)
            yield batch, np.ones(size, bool) if mask is None else mask[start : start + size]
            start += size
