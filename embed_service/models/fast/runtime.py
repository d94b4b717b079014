"""OpenVINO's settings, and running one compiled graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any

import openvino as ov

from embed_service.cpu import visible_cores
from embed_service.models.engine import Floats, Row, padded
from embed_service.models.fast.rows import Tables, lay_out, longest, pool
from embed_service.models.fast.weights import Affine

# Rows and their length. A graph of one shape runs faster than a graph for any.
Shape = tuple[int, int]


@cache
def core() -> ov.Core:
    return ov.Core()


def options(threads: int, streams: int = 1, floats: str = "f32") -> dict[str, Any]:
    return {
        "INFERENCE_NUM_THREADS": threads,
        "NUM_STREAMS": streams,
        # Never the CPU's default, which nothing would have checked.
        "INFERENCE_PRECISION_HINT": floats,
        "ENABLE_HYPER_THREADING": True,
        # Pinning keeps a wide run's threads apart. On only some cores, replicas would all pick the same ones.
        "ENABLE_CPU_PINNING": streams == 1 and threads == visible_cores(),
    }


def blob_name(shape: Shape | None) -> str:
    return "{}x{}.blob".format(*shape) if shape else "any.blob"


@dataclass(frozen=True)
class Ends:
    """What comes before and after the graph."""

    tables: Tables
    pooling: str
    head: Sequence[Affine]


class Runner:
    """Threads can share it."""

    def __init__(
        self, compiled: ov.CompiledModel, ends: Ends, length: int | None = None, blob: object = None
    ) -> None:
        # An imported graph points into its blob.
        self._blob = blob
        self._compiled = compiled
        self._ends = ends
        self._length = length
        self._idle: SimpleQueue[ov.InferRequest] = SimpleQueue()

    def run(self, rows: Sequence[Row]) -> Floats:
        length = self._length or padded(longest(rows))
        inputs = lay_out(rows, length, self._ends.tables)
        try:
            request = self._idle.get_nowait()
        except Empty:
            request = self._compiled.create_infer_request()
        for index, values in enumerate(inputs.tensors):
            request.set_input_tensor(index, ov.Tensor(values, shared_memory=True))
        request.infer(share_outputs=True)
        results = pool(request.get_output_tensor().data, inputs, self._ends.pooling, self._ends.head)
        self._idle.put(request)
        return results
