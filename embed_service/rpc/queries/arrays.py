"""Arrays of floats into messages, a whole array at a time.

Setting a field from Python takes far longer than parsing it. So the numbers are laid out in protobuf's wire
format (protobuf.dev/programming-guides/encoding), where a float is its 4 bytes, and parsed. protobuf itself
supplies what goes before each float: the start of a sample message that ends with it.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chaja.v1 import retrieval_pb2 as pb
from embed_service.retrieval.index.arrays import Floats
from embed_service.retrieval.ranking.ranking import Ranking

_FLOAT = np.dtype("<f4")
# A result starts with its field's tag and its length, here always in 2 bytes of 7 bits each.
_HEAD_BYTES = 3


class _Layout(NamedTuple):
    """One result with every number. It has a part for the head, then one for each number."""

    template: NDArray[np.uint8]
    part_sizes: NDArray[np.intp]
    float_bytes: NDArray[np.intp]


def add_embedding(response: pb.EmbedResponse, vector: Floats, truncated: bool) -> None:
    embedding = response.embeddings.add(truncated=truncated)
    embedding.MergeFromString(_before_values(len(vector)) + vector.astype(_FLOAT, copy=False).tobytes())


def add_results(response: pb.SearchResponse | pb.RankResponse, page: Ranking) -> None:
    """One hit or item for each row, with its score, the signals that are not NaN and the adjustments made."""
    layout = _layout(isinstance(response, pb.SearchResponse), tuple(page.signals), tuple(page.adjustments))
    numbers = np.array([page.scores, *page.signals.values(), *page.adjustments.values()], _FLOAT).T.copy()
    wire = np.tile(layout.template, (len(numbers), 1))
    wire[:, layout.float_bytes] = numbers.view(np.uint8)

    has_part = np.ones((len(numbers), len(layout.part_sizes)), bool)
    end = 1 + len(page.signals)
    has_part[:, 2 : end + 1] = ~np.isnan(numbers[:, 1:end])
    has_part[:, end + 1 :] = numbers[:, end:] != 0
    lengths = has_part @ layout.part_sizes - _HEAD_BYTES
    wire[:, 1], wire[:, 2] = lengths & 127 | 128, lengths >> 7
    response.MergeFromString(wire[has_part.repeat(layout.part_sizes, axis=1)].tobytes())


@cache
def _before_values(count: int) -> bytes:
    return pb.Embedding(values=[1] * count).SerializeToString()[: -count * _FLOAT.itemsize]


@cache
def _layout(of_hits: bool, signals: tuple[str, ...], adjustments: tuple[str, ...]) -> _Layout:
    """Each signal travels in a Signals of its own, and the parser merges them."""
    result: Any = pb.Hit if of_hits else pb.RankedItem
    samples = [result(score=1)]
    samples += [result(signals={name: 1}) for name in signals]
    samples += [result(signals={"adjustments": {name: 1}}) for name in adjustments]
    holder = pb.SearchResponse(hits=[result()]) if of_hits else pb.RankResponse(items=[result()])
    parts = [
        holder.SerializeToString()[:1].ljust(_HEAD_BYTES),
        *(each.SerializeToString() for each in samples),
    ]
    sizes = np.array(list(map(len, parts)))
    float_bytes = sizes.cumsum()[1:, None] + np.arange(-_FLOAT.itemsize, 0)
    return _Layout(np.frombuffer(b"".join(parts), np.uint8), sizes, float_bytes.ravel())
