"""Runs a compiled model, choosing the graph that suits each batch."""

import logging
import mmap
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import openvino as ov

from embed_service.models.engine import BATCH_TOKENS, SHARED_ROW, Floats, Row, Tokens
from embed_service.models.fast.cache import compiled_folder
from embed_service.models.fast.rows import longest
from embed_service.models.fast.runtime import OuterLayers, Runner, Shape, blob_name, core, options
from embed_service.models.fast.weights import Affine
from embed_service.models.files import checksums, recall
from embed_service.models.spec import ModelSpec
from embed_service.settings import Settings

log = logging.getLogger(__name__)

# Fixed shapes for runs on every core (True) and on one (False). A batch takes the first that fits it.
_SHAPES: dict[bool, list[Shape]] = {
    True: [(1, 16), (1, 32), (1, SHARED_ROW)],
    False: [(BATCH_TOKENS // SHARED_ROW, SHARED_ROW), (1, SHARED_ROW)],
}
_BLANK = Tokens([0], [0], False, "", "query")


class FastEngine:
    name = "openvino"

    def __init__(self, spec: ModelSpec, folder: Path, threads: int) -> None:
        manifest = recall(folder / "manifest.json")
        # A damaged graph can still run, and its vectors would be stored for good.
        if not manifest or manifest["checksums"] != checksums(folder):
            raise ValueError("its files have changed")
        self.precision: str = manifest["precision"]
        self._floats: str = manifest["floats"]
        tables = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")}
        with np.load(folder / "head.npz") as saved:
            arrays = list(saved.values())
        self._outer_layers = OuterLayers(tables, spec.pooling, list(map(Affine, arrays[::2], arrays[1::2])))
        self.dimensions: int = tables["words"].shape[1]
        self._threads = threads
        self._blobs = {path.name: _map(path) for path in folder.glob("*.blob")}
        self._shapes = {
            wide: [shape for shape in shapes if blob_name(shape) in self._blobs]
            for wide, shapes in _SHAPES.items()
        }
        self._runners: dict[tuple[Shape | None, bool], Runner] = {}
        self._loading = threading.Lock()
        # Load the graphs for short queries now, so that the first query does not wait for one.
        for shape in self._shapes[True][:2]:
            self._runner(shape, wide=True)
        if not self._runners:
            self._runner(None, wide=False)

    @classmethod
    def load(cls, spec: ModelSpec, settings: Settings) -> "FastEngine":
        shapes = [] if spec.pooling == "score" else sorted({*_SHAPES[True], *_SHAPES[False]})
        folder = compiled_folder(spec, shapes, settings)
        try:
            return cls(spec, folder, settings.threads)
        except (OSError, ValueError, RuntimeError):
            log.warning("the compiled model in %s is damaged, so it is compiled again", folder)
            shutil.rmtree(folder, ignore_errors=True)
            return cls(spec, compiled_folder(spec, shapes, settings), settings.threads)

    def run(self, rows: Sequence[Row], wide: bool) -> Floats:
        # Fixed-shape graphs agree with each other exactly, but with the dynamic one only to a cosine of
        # about 0.998. So length alone picks the kind, and a text's vector does not depend on its batch.
        used = longest(rows)
        fitting = (each for each in self._shapes[wide] if each[0] in (1, len(rows)) and each[1] >= used)
        shape = next(fitting, None)
        runner = self._runner(shape, wide)
        if shape and shape[0] < len(rows):
            return np.concatenate([runner.run([row]) for row in rows])
        return runner.run(rows)

    def _runner(self, shape: Shape | None, wide: bool) -> Runner:
        """Loaded when first needed: a graph takes 40 to 80 MB, and about 0.2 s."""
        if (shape, wide) not in self._runners:
            with self._loading:
                if (shape, wide) not in self._runners:
                    self._runners[shape, wide] = self._import(shape, wide)
        return self._runners[shape, wide]

    def _import(self, shape: Shape | None, wide: bool) -> Runner:
        blob = self._blobs[blob_name(shape)]
        tensor = ov.Tensor(np.frombuffer(blob, np.uint8), shared_memory=True)
        settings = options(self._threads, 1 if wide else self._threads, "f32" if shape else self._floats)
        compiled = core().import_model(tensor, "CPU", settings)
        rows, length = shape or (1, None)
        runner = Runner(compiled, self._outer_layers, length, tensor)
        runner.run([[_BLANK]] * rows)
        # The first run copied the weights into OpenVINO's own memory, so the mapped pages can go.
        blob.madvise(mmap.MADV_DONTNEED)
        return runner


def _map(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
