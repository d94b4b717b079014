"""Runs a compiled model, choosing the graph that suits each batch."""

import logging
import mmap
import shutil
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import openvino as ov

from embed_service.models.engine import SHARED_ROW, Floats, Row, Tokens
from embed_service.models.fast.cache import compiled_folder
from embed_service.models.fast.runtime import Ends, Runner, core, options
from embed_service.models.fast.weights import Affine
from embed_service.models.files import read_json
from embed_service.models.spec import ModelSpec
from embed_service.settings import Settings
from service_kit.errors import StartupError

log = logging.getLogger(__name__)

# A graph of fixed length saves about 3 ms a run and costs about 35 MB.
_LENGTHS = (16, 24, 32, SHARED_ROW)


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
        lengths = manifest["lengths"]
        self._wide = {length: _load(folder, ends, length, threads, 1) for length in [*lengths, None]}
        self._narrow = {
            length: _load(folder, ends, length, threads, threads) for length in [*lengths[-1:], None]
        }

    @classmethod
    def load(cls, spec: ModelSpec, settings: Settings) -> "FastEngine":
        lengths = () if spec.pooling == "score" else _LENGTHS
        folder = compiled_folder(spec, lengths, settings)
        try:
            return cls(spec, folder, settings.threads)
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, BadZipFile, StartupError):
            log.warning("the compiled model in %s is damaged", folder)
            shutil.rmtree(folder)
            return cls(spec, compiled_folder(spec, lengths, settings), settings.threads)

    def run(self, rows: Sequence[Row], wide: bool) -> Floats:
        # Fixed-length graphs agree with each other exactly, and with the any-length graph only to about
        # 0.998. So a text's own length decides which kind runs it, whatever its batch.
        runners = self._wide if wide else self._narrow
        used = max(sum(map(len, row)) for row in rows)
        length = next((length for length in runners if length and length >= used), None)
        if length is None:
            return runners[None].run(rows)
        return np.concatenate([runners[length].run([row]) for row in rows])


def _load(folder: Path, ends: Ends, length: int | None, threads: int, streams: int) -> Runner:
    with (folder / f"{length or 'any'}.blob").open("rb") as file:
        blob = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    tensor = ov.Tensor(np.frombuffer(blob, np.uint8), shared_memory=True)
    runner = Runner(core().import_model(tensor, "CPU", options(threads, streams)), ends, length, tensor)
    runner.run([[Tokens([0], [0], False, "", "query")]])
    # That first run rearranged the weights into memory of OpenVINO's own.
    blob.madvise(mmap.MADV_DONTNEED)
    return runner
