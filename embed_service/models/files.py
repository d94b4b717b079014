"""Finding a model's files, on disk or on the Hugging Face hub."""

import hashlib
import json
import logging
import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import xxhash

from service_kit.errors import StartupError

log = logging.getLogger(__name__)

MANIFEST = "manifest.json"

_WANTED = ["*.json", "README.md", "*model.safetensors", "*.txt", "*.model"]
_OTHER_FORMATS = ["onnx/*", "openvino/*"]


class ModelUnavailable(StartupError):
    # `chaja demo` tells this failure from the others.
    exit_status = 3


def locate(name: str, cache_dir: Path) -> Path:
    """Downloads a model only once, so later starts work offline and keep the same revision."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder.resolve()
    if name.startswith(("/", ".", "~")):
        raise ModelUnavailable(f"the model folder {name} does not exist")
    # Written after the download, so that a partial one is never used.
    pin = cache_dir / "downloads" / digest(name)
    with suppress(OSError, ValueError):
        pinned = pin.read_text()
        if pinned and (Path(pinned) / "config.json").exists():
            return Path(pinned)
    folder = _download(name)
    write_atomically(pin, str(folder))
    return folder


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    log.info("fetching %s from Hugging Face", name)
    try:
        folder = Path(snapshot_download(name, allow_patterns=_WANTED, ignore_patterns=_OTHER_FORMATS))
        if not any(folder.rglob("*.safetensors")):
            snapshot_download(name, allow_patterns=["*.safetensors", "*.bin"], ignore_patterns=_OTHER_FORMATS)
    except Exception as error:
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        raise ModelUnavailable(
            f"cannot get the model {name} ({cause}). Check the name and the connection to huggingface.co, "
            f"or run `hf download {name} --local-dir FOLDER` on another machine and pass --model FOLDER"
        ) from error
    return folder


def read_json(path: Path) -> Any:
    """A file that a model doesn't have reads as empty."""
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except (OSError, ValueError) as error:
        raise StartupError(f"cannot read {path}: {error}") from error


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def file_digest(path: Path, cache_dir: Path) -> str:
    """Remembered by the file's identity, since hashing the weights would double a restart's time."""
    stat = path.stat()
    memo = cache_dir / "digests" / digest(str(path.resolve()), stat.st_size, stat.st_ctime_ns)
    if not (known := recall(memo)):
        with path.open("rb") as file:
            known = hashlib.file_digest(file, "sha256").hexdigest()
        remember(memo, known)
    return str(known)


def checksums(folder: Path) -> dict[str, str]:
    """Of a compiled model's files. This hash is about as fast as reading them, so every start can check."""
    found = {}
    for path in folder.iterdir():
        if path.name != MANIFEST:
            with path.open("rb") as file:
                found[path.name] = hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
    return found


def remember(path: Path, value: Any) -> None:
    """Keeps a JSON value that can be worked out again, with a checksum for `recall`."""
    write_atomically(path, json.dumps({"value": value, "checksum": digest(value)}))


def recall(path: Path) -> Any:
    """What `remember` kept, or None if the file is missing or damaged."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(path.read_bytes())
        if kept["checksum"] == digest(kept["value"]):
            return kept["value"]
    return None


def write_atomically(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(path)
    except OSError as error:
        raise StartupError(f"cannot write to {path.parent}: {error.strerror}; set CHAJA_CACHE_DIR") from error
