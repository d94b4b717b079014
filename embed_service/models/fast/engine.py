"""Runs a compiled model, choosing the graph that suits each batch."""

import logging
import mmap
import shutil
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openvino as ov

from embed_service.models.engine import SHARED_ROW, SHARED_ROWS, Floats, Row, Tokens, shares_rows
from embed_service.models.fast.cache import compiled_folder
from embed_service.models.fast.rows import Shape
from embed_service.models.fast.runtime import OuterLayers, Runner, blob_name, core, options
from embed_service.models.fast.weights import Affine, Tables
from embed_service.models.fast.words import WordTable
from embed_service.models.files import MANIFEST, checksums, recall
from embed_service.models.pieces import PIECES_FILE, Pieces
from embed_service.models.spec import ModelSpec
from embed_service.models.tokenizer import Tokenizer
from embed_service.settings import Settings

log = logging.getLogger(__name__)

# Fixed shapes for runs on every core (True) and on one (False). A batch takes the first that fits it.
# They are few because each holds its own copy of the weights.
_SHAPES: dict[bool, list[Shape]] = {
    True: [(1, 24), (1, SHARED_ROW)],
    False: [(SHARED_ROWS, SHARED_ROW)],
}
# One text's products are too small to share among more threads.
_WIDEST = 8
_STRIPE_BYTES = 1 << 16
_BLANK = Tokens([0], [0], False, "", "query")


def load_fast(spec: ModelSpec, settings: Settings) -> tuple["FastEngine", Tokenizer]:
    shapes = [] if spec.pooling == "score" else sorted({*_SHAPES[True], *_SHAPES[False]})
    folder = compiled_folder(spec, shapes, settings)
    try:
        return _load(spec, folder, settings.threads)
    except (OSError, ValueError, RuntimeError):
        log.warning("the compiled model in %s is damaged, so it is compiled again", folder)
        shutil.rmtree(folder, ignore_errors=True)
        return _load(spec, compiled_folder(spec, shapes, settings), settings.threads)


def _load(spec: ModelSpec, folder: Path, threads: int) -> tuple["FastEngine", Tokenizer]:
    manifest = recall(folder / MANIFEST)
    # A damaged graph can still run, and its vectors would be stored for good.
    if not manifest or manifest["checksums"] != checksums(folder):
        raise ValueError("its files have changed")
    with ThreadPoolExecutor(1) as background:
        engine = background.submit(FastEngine, spec, folder, threads)
        tokenizer = Tokenizer(spec, Pieces(folder) if PIECES_FILE in manifest["checksums"] else None)
        return engine.result(), tokenizer


class FastEngine:
    name = "openvino"

    def __init__(self, spec: ModelSpec, folder: Path, threads: int) -> None:
        manifest = recall(folder / MANIFEST)
        self.precision: str = manifest["precision"]
        self._floats: str = manifest["floats"]
        with np.load(folder / "outer.npz") as saved:
            positions, types, *head = saved.values()
        self.dimensions: int = positions.shape[1]
        tables = Tables(WordTable(folder, self.dimensions), positions, types)
        self._outer_layers = OuterLayers(tables, spec.pooling, list(map(Affine, head[::2], head[1::2])))
        self._threads = threads
        self._blobs = {path.name: _map(path) for path in folder.glob("*.blob")}
        self._shapes = {
            wide: [shape for shape in shapes if blob_name(shape) in self._blobs]
            for wide, shapes in _SHAPES.items()
        }
        self._runners: dict[tuple[Shape | None, bool], Runner] = {}
        self._loading = threading.Lock()
        # Load the graphs for short queries now, so that the first query does not wait for one.
        for shape in self._shapes[True]:
            self._runner(shape, wide=True)
        if not self._runners:
            self._runner(None, wide=False)

    def run(self, rows: Sequence[Row], wide: bool) -> Floats:
        used = max(sum(map(len, row)) for row in rows)
        shapes = self._shapes[wide] if shares_rows(rows[0][0]) else []
        return self._runner(next((shape for shape in shapes if shape[1] >= used), None), wide).run(rows)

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
        threads, streams = (min(self._threads, _WIDEST), 1) if wide else (self._threads, self._threads)
        settings = options(threads, streams, "f32" if shape else self._floats)
        compiled = core().import_model(tensor, "CPU", settings)
        runner = Runner(compiled, self._outer_layers, shape, tensor)
        runner.run([[_BLANK]])
        # The first run copied the weights into OpenVINO's own memory, so the mapped pages can go.
        blob.madvise(mmap.MADV_DONTNEED)
        return runner


def _map(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        blob = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    # Every run reads small constants that lie between the weights. Linux maps up to 2 MB around each, which
    # would bring the whole file back, but it stops where the advice changes.
    for start in range(0, len(blob), 2 * _STRIPE_BYTES):
        blob.madvise(mmap.MADV_RANDOM, start, _STRIPE_BYTES)
    return blob
