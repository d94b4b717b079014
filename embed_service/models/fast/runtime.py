"""OpenVINO's settings, and running one compiled graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from queue import Empty, SimpleQueue
from typing import Any

import openvino as ov

from embed_service.cpu import visible_cores
from embed_service.models.engine import Floats, Row
from embed_service.models.fast.rows import Shape, lay_out, pack, pool
from embed_service.models.fast.weights import Affine, Tables


@cache
def core() -> ov.Core:
    return ov.Core()


def options(threads: int, streams: int = 1, floats: str = "f32") -> dict[str, Any]:
    return {
        "INFERENCE_NUM_THREADS": threads,
        "NUM_STREAMS": streams,
        # Always set: the CPU's default may be a precision that was never checked against fp32.
        "INFERENCE_PRECISION_HINT": floats,
        "ENABLE_HYPER_THREADING": True,
        # Pinning gives each thread its own core. It is off when only some of the cores are used,
        # because replicas on one machine would all pin the same ones.
        "ENABLE_CPU_PINNING": streams == 1 and threads == visible_cores(),
    }


def blob_name(shape: Shape | None) -> str:
    return "{}x{}.blob".format(*shape) if shape else "any.blob"


@dataclass(frozen=True)
class OuterLayers:
    """The layers that numpy runs: the embedding look-up before the graph, pooling and the head after it."""

    tables: Tables
    pooling: str
    head: Sequence[Affine]


class Runner:
    """Runs one compiled graph. Thread-safe: each concurrent run takes its own inference request."""

    def __init__(
        self,
        compiled: ov.CompiledModel,
        outer_layers: OuterLayers,
        shape: Shape | None = None,
        blob: object = None,
    ) -> None:
        # An imported graph points into the blob's memory, so the blob must stay alive.
        self._blob = blob
        self._compiled = compiled
        self._outer_layers = outer_layers
        self._shape = shape
        self._has_streams = compiled.get_property("NUM_STREAMS") != 1
        self._idle: SimpleQueue[ov.InferRequest] = SimpleQueue()

    def run(self, rows: Sequence[Row]) -> Floats:
        tables = self._outer_layers.tables
        inputs = lay_out(rows, self._shape, tables) if self._shape else pack(list(chain(*rows)), tables)
        try:
            request = self._idle.get_nowait()
        except Empty:
            request = self._compiled.create_infer_request()
        for index, values in enumerate(inputs.tensors):
            request.set_input_tensor(index, ov.Tensor(values, shared_memory=True))
        if self._has_streams:
            # `infer` would tie each calling thread to one stream, and two that shared one would take turns.
            request.start_async()
            request.wait()
        else:
            request.infer(share_outputs=True)
        results = pool(
            request.get_output_tensor().data, inputs, self._outer_layers.pooling, self._outer_layers.head
        )
        self._idle.put(request)
        return results
