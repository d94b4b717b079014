"""Puts a ranking's numbers into a response.

Setting them one at a time would take longer than ranking does. They all have a fixed width on the wire, so
numpy fills in copies of one serialised result, and protobuf parses them at once.
"""

from functools import cache
from typing import Any, TypeVar

import numpy as np

from chaja.v1 import retrieval_pb2 as pb
from embed_service.retrieval.ranking.fusion import Ranking

Response = TypeVar("Response", pb.SearchResponse, pb.RankResponse)


def scored(kind: type[Response], ranking: Ranking) -> Response:
    """A response with a result for each row, which holds only its score and signals."""
    columns = {"score": ranking.scores}
    for name in ("vector", "keyword", "coverage"):
        if (values := getattr(ranking, name)) is not None:
            columns[name] = values
    template, layout = _template(kind is pb.SearchResponse, tuple(columns))
    wire = bytearray(template * len(ranking.rows))
    table = np.frombuffer(wire, layout)
    for name, values in columns.items():
        table[name] = values
    response = kind.FromString(bytes(wire))
    if ranking.rerank is not None:
        for at in np.flatnonzero(~np.isnan(ranking.rerank)).tolist():
            _results(response)[at].signals.rerank = ranking.rerank[at]
    return response


def _results(response: pb.SearchResponse | pb.RankResponse) -> Any:
    return response.hits if isinstance(response, pb.SearchResponse) else response.items


@cache
def _template(of_hits: bool, names: tuple[str, ...]) -> tuple[bytes, Any]:
    """One serialised result, and where each number lies in it."""
    markers = {name: np.pi + at for at, name in enumerate(names)}
    response = pb.SearchResponse() if of_hits else pb.RankResponse()
    _results(response).add(score=markers["score"], signals={name: markers[name] for name in names[1:]})
    template = response.SerializeToString()
    offsets = [template.index(np.array(marker, "<f4").tobytes()) for marker in markers.values()]
    return template, np.dtype(
        {"names": names, "formats": ["<f4"] * len(names), "offsets": offsets, "itemsize": len(template)}
    )
