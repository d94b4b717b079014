"""Opening Chroma: embedded in a folder, or a server. Every call blocks."""

import ctypes
import logging
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from service_kit.errors import StartupError

log = logging.getLogger(__name__)

SERVER_TIMEOUT_SECONDS = 10
_PAGE = 5_000


def are_whole(vectors: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Anything but a unit vector is damage."""
    squares: NDArray[np.float32] = np.einsum("ij,ij->i", vectors, vectors)
    return np.abs(squares - 1) < 1e-3


class Server:
    client: Any

    def __init__(self, url: str) -> None:
        import chromadb

        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("it must look like http://host:port")
            secure = parts.scheme == "https"
            port = parts.port or (443 if secure else 8000)
            self.client = chromadb.HttpClient(parts.hostname, port, ssl=secure, settings=_settings())
        except Exception as error:
            raise StartupError(f"cannot reach the Chroma server at CHAJA_CHROMA_URL: {error}") from error
        # Chroma has no setting for this, and would wait for ever.
        self.client._server._session.timeout = SERVER_TIMEOUT_SECONDS

    def unload(self) -> None:
        """A client has no way to make the server do so."""

    def close(self) -> None:
        self.client.close()


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._seal = path.with_name("chroma-closed")
        self._client: Any = None

    @classmethod
    def open(cls, path: Path) -> "Folder":
        """A damaged folder is emptied: all of it can be made again from the catalog."""
        folder = cls(path)
        try:
            # Damage can crash the process outright, so a child tries files that a clean stop did not leave.
            is_safe = folder._break_seal() or not path.exists() or _is_sound_in_a_child(path)
        except OSError as error:
            raise StartupError(f"cannot use {path}: {error.strerror}") from error
        if not (is_safe and folder.is_sound()):
            log.warning("the vector index in %s is damaged; rebuilding it from the catalog", path)
            shutil.rmtree(path, ignore_errors=True)
            if not folder.is_sound():
                raise StartupError(f"cannot create the vector index in {path}; is the disk full?")
        return folder

    @property
    def client(self) -> Any:
        if self._client is None:
            import chromadb

            # Or Chroma would hand back what a failed attempt left.
            chromadb.api.shared_system_client.SharedSystemClient.clear_system_cache()
            self._client = chromadb.PersistentClient(self._path, _settings())
        return self._client

    def is_sound(self, read_all: bool = False) -> bool:
        """A file that was cut short still opens, so only reading all of it tells for certain."""
        try:
            self.unload()
            for collection in self.client.list_collections():
                collection.get(limit=1, include=["embeddings"])
                for start in range(0, collection.count() if read_all else 0, _PAGE):
                    page = collection.get(limit=_PAGE, offset=start, include=["embeddings"])
                    if not are_whole(np.asarray(page["embeddings"], np.float32)).all():
                        return False
        except KeyboardInterrupt:
            raise
        except BaseException:  # Chroma's Rust panics are not Exceptions.
            return False
        return True

    def unload(self) -> None:
        """Chroma keeps even a dropped collection in memory while it is open, and on the disk for good."""
        self._disconnect()
        # Each opening has new threads, so glibc would keep what the old ones freed.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
        if segments := [each for each in self._path.glob("*") if each.is_dir()]:
            with closing(sqlite3.connect(self._path / "chroma.sqlite3")) as database:
                living = {id for (id,) in database.execute("SELECT id FROM segments")}
            for segment in segments:
                if segment.name not in living:
                    shutil.rmtree(segment)

    def close(self) -> None:
        self._disconnect()
        with suppress(OSError):
            self._seal.write_bytes(self._listing())

    def _disconnect(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()

    def _break_seal(self) -> bool:
        is_intact = self._seal.exists() and self._seal.read_bytes() == self._listing()
        self._seal.unlink(missing_ok=True)
        return is_intact

    def _listing(self) -> bytes:
        return repr(sorted(file.stat().st_ctime_ns for file in self._path.glob("*/*"))).encode()


def _is_sound_in_a_child(path: Path) -> bool:
    command = [sys.executable, "-m", __name__, str(path)]
    # In a session of its own, so that Ctrl-C is not taken for damage.
    return subprocess.run(command, capture_output=True, start_new_session=True).returncode == 0


def _settings() -> Any:
    from chromadb.config import Settings

    # Chroma would otherwise obey a .env file in the working directory.
    return Settings(_env_file=None, anonymized_telemetry=False)


if __name__ == "__main__":
    sys.exit(not Folder(Path(sys.argv[1])).is_sound(read_all=True))
