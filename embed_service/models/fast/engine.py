"""Runs a compiled model, choosing the graph that suits each batch."""

import logging
import mmap
import shutil
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import openvino as ov

from embed_service.models.engine import BATCH_TOKENS, SHARED_ROW, Floats, Row, Tokens
from embed_service.models.fast.cache import compiled_folder
from embed_service.models.fast.rows import longest
from embed_service.models.fast.runtime import Ends, Runner, Shape, blob_name, core, options
from embed_service.models.fast.weights import Affine
from embed_service.models.files import read_json
from embed_service.models.spec import ModelSpec
from embed_service.settings import Settings
from service_kit.errors import StartupError

log = logging.getLogger(__name__)

# Graphs of fixed shape, for wide runs and for narrow ones. Each costs about 35 MB.
_WIDE = [(1, 16), (1, 32), (1, SHARED_ROW)]
_NARROW = [(BATCH_TOKENS // SHARED_ROW, SHARED_ROW), (1, SHARED_ROW)]


class FastEngine:
    name = "openvino"

    def __init__(self, spec: ModelSpec, folder: Path, threads: int) -> None:
        manifest = read_json(folder / "manifest.json")
        self.precision: str = manifest["precision"]
        tables = {name: np.load(folder / f"{name}.npy") for name in ("positions", "types")}
        tables["words"] = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        with np.load(folder / "head.npz") as saved:
            arrays = list(saved.values())
        ends = Ends(tables, spec.pooling, list(map(Affine, arrays[::2], arrays[1::2])))
        self.dimensions: int = tables["words"].shape[1]

        def runners(shapes: list[Shape], streams: int) -> dict[Shape | None, Runner]:
            fixed = [shape for shape in shapes if list(shape) in manifest["shapes"]]
            return {shape: _load(folder, ends, shape, threads, streams) for shape in [*fixed, None]}

        self._wide, self._narrow = runners(_WIDE, 1), runners(_NARROW, threads)

    @classmethod
    def load(cls, spec: ModelSpec, settings: Settings) -> "FastEngine":
        shapes = [] if spec.pooling == "score" else sorted({*_WIDE, *_NARROW})
        folder = compiled_folder(spec, shapes, settings)
        try:
            return cls(spec, folder, settings.threads)
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, BadZipFile, StartupError):
            log.warning("the compiled model in %s is damaged", folder)
            shutil.rmtree(folder)
            return cls(spec, compiled_folder(spec, shapes, settings), settings.threads)

    def run(self, rows: Sequence[Row], wide: bool) -> Floats:
        # Fixed graphs agree with each other exactly, and with the graph for any shape only to about 0.998.
        # So a text's own length decides which kind runs it, whatever its batch.
        runners, used = self._wide if wide else self._narrow, longest(rows)
        shape = next(
            (each for each in runners if each and each[0] in (1, len(rows)) and each[1] >= used), None
        )
        if shape and shape[0] < len(rows):
            return np.concatenate([runners[shape].run([row]) for row in rows])
        return runners[shape].run(rows)


def _load(folder: Path, ends: Ends, shape: Shape | None, threads: int, streams: int) -> Runner:
    with (folder / blob_name(shape)).open("rb") as file:
        blob = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    tensor = ov.Tensor(np.frombuffer(blob, np.uint8), shared_memory=True)
    rows, length = shape or (1, None)
    runner = Runner(core().import_model(tensor, "CPU", options(threads, streams)), ends, length, tensor)
    runner.run([[Tokens([0], [0], False, "", "query")]] * rows)
    # That first run rearranged the weights into memory of OpenVINO's own.
    blob.madvise(mmap.MADV_DONTNEED)
    return runner
