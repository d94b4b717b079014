"""Rows of texts into a graph's inputs, and its output into one result for each text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embed_service.models.engine import Floats, Row
from embed_service.models.fast.weights import Affine

Tables = Mapping[str, NDArray[Any]]

_MASKED = np.float32(-1e9)


@dataclass(frozen=True)
class Inputs:
    tensors: list[Floats]
    # Each text's first token and the one after its last, counted through all rows.
    spans: list[tuple[int, int]]


def longest(rows: Sequence[Row]) -> int:
    return max(sum(map(len, row)) for row in rows)


def lay_out(rows: Sequence[Row], length: int, tables: Tables) -> Inputs:
    """A text attends only to itself and counts positions from its own start."""
    ids: list[int] = []
    types: list[int] = []
    positions: list[int] = []
    spans = []
    mask = np.full((len(rows), 1, length, length), _MASKED)
    for index, row in enumerate(rows):
        used = 0
        for text in row:
            size = len(text.ids)
            spans.append((len(ids), len(ids) + size))
            ids += text.ids
            types += text.types
            positions += range(size)
            mask[index, 0, used : used + size, used : used + size] = 0
            used += size
        for column in (ids, types, positions):
            column.extend([0] * (length - used))
    embeddings = tables["words"].take(tables["word_rows"].take(ids), axis=0).astype(np.float32)
    embeddings += tables["positions"].take(positions, axis=0)
    # Models with one token type ignore the tokenizer's second.
    embeddings += tables["types"].take(types, axis=0, mode="clip")
    return Inputs([embeddings.reshape(len(rows), length, -1), mask], spans)


def pool(tokens: Floats, inputs: Inputs, pooling: str, head: Sequence[Affine]) -> Floats:
    if pooling == "mean":
        pooled = np.array([tokens[start:end].sum(axis=0) for start, end in inputs.spans])
    else:
        pooled = tokens[[start for start, _ in inputs.spans]]
    if pooling == "score":
        dense, output = head
        pooled = np.tanh(pooled @ dense.weight.T + dense.bias) @ output.weight.T + output.bias
    else:
        pooled /= np.sqrt((pooled * pooled).sum(axis=1, keepdims=True))
    return pooled
