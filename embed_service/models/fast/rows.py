"""Rows of texts into a graph's inputs, and its output into one result for each text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embed_service.models.engine import Floats, Row, Tokens, padded
from embed_service.models.fast.weights import Affine, Tables

# (rows, tokens in a row) of a graph that is compiled for one shape.
Shape = tuple[int, int]

_MASKED = np.float32(-1e9)
# OpenVINO builds and keeps about 1 MB of kernels for every number of tokens that it meets.
_TOKEN_STEP = 32


@dataclass(frozen=True)
class Inputs:
    tensors: list[NDArray[Any]]
    # Each text's first token and the one after its last, counted through all rows.
    spans: list[tuple[int, int]]


def lay_out(rows: Sequence[Row], shape: Shape, tables: Tables) -> Inputs:
    """For a fixed shape. Texts share rows, and the mask lets each attend only to itself."""
    count, length = shape
    mask = np.full((count, 1, length, length), _MASKED)
    spans = []
    for index, row in enumerate(rows):
        start = 0
        for text in row:
            end = start + len(text.ids)
            mask[index, 0, start:end, start:end] = 0
            spans.append((index * length + start, index * length + end))
            start = end
    texts = [text for row in rows for text in row]
    return Inputs([_look_up(texts, spans, count * length, tables), mask], spans)


def pack(texts: Sequence[Tokens], tables: Tables) -> Inputs:
    """For the dynamic graph. Texts lie end to end, and each has a row of its own in attention."""
    sizes = list(map(len, texts))
    spans = list(pairwise(accumulate(sizes, initial=0)))
    used = np.arange(padded(max(sizes))) < np.array(sizes)[:, None]
    places = np.flatnonzero(used)
    collect = np.zeros(-(-len(places) // _TOKEN_STEP) * _TOKEN_STEP, np.int32)
    collect[: len(places)] = places
    spread = (used.cumsum(dtype=np.int32) - 1).reshape(used.shape)
    mask = ~used[:, None, None] * _MASKED
    return Inputs([_look_up(texts, spans, len(collect), tables), mask, spread, collect], spans)


def _look_up(texts: Sequence[Tokens], spans: Sequence[tuple[int, int]], size: int, tables: Tables) -> Floats:
    ids, types, positions = [0] * size, [0] * size, [0] * size
    for text, (start, end) in zip(texts, spans, strict=True):
        ids[start:end], types[start:end], positions[start:end] = text.ids, text.types, range(end - start)
    embeddings = tables.words(ids)
    embeddings += tables.positions.take(positions, axis=0)
    # Models with one token type ignore the tokenizer's second.
    embeddings += tables.types.take(types, axis=0, mode="clip") if any(types) else tables.types[0]
    return embeddings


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
