"""The folder of compiled models."""

import hashlib
import logging
import pickle
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import openvino as ov
from filelock import FileLock

from embed_service.models.fast.rows import Shape
from embed_service.models.fast.runtime import core
from embed_service.models.files import digest
from embed_service.models.spec import ModelSpec
from embed_service.settings import Settings
from service_kit.errors import StartupError

log = logging.getLogger(__name__)

_MODELS_PACKAGE = Path(__file__).parents[1]


def source_digest(package: Path = _MODELS_PACKAGE) -> str:
    """Covers every file of the package, so that none that shapes a compiled model can be forgotten."""
    files = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(files)])


def compiled_folder(spec: ModelSpec, shapes: Sequence[Shape], settings: Settings) -> Path:
    """Compiles the model unless the cache holds it for this CPU, this OpenVINO and this code."""
    key = digest(
        spec.fingerprint,
        settings.precision,
        shapes,
        ov.get_version(),
        core().get_property("CPU", "FULL_DEVICE_NAME"),
        np.show_config(mode="dicts")["SIMD Extensions"],
        source_digest(),
    )
    folder = settings.cache_dir / "compiled" / key
    if not folder.exists():
        # Replicas that start together share one compilation.
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                _compile(spec, shapes, settings, folder)
    return folder


def _compile(spec: ModelSpec, shapes: Sequence[Shape], settings: Settings, folder: Path) -> None:
    log.info("compiling %s for this CPU; this happens once and takes under a minute", spec.name)
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    command = [sys.executable, "-P", "-m", "embed_service.models.fast.compile"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin
        assert child.stdout
        with child.stdin:
            pickle.dump((spec, settings.precision, shapes, settings.threads, draft), child.stdin)
        for line in child.stdout:
            log.info("compiling: %s", line.decode().strip())
    if child.returncode:
        shutil.rmtree(draft)
        raise StartupError(
            f"compiling {spec.name} into {settings.cache_dir} failed with status {child.returncode}; "
            "it needs about 2 GB of memory and 500 MB of disk"
        )
    draft.rename(folder)
