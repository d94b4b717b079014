"""Opening Chroma: embedded in a folder, or a server. Every call blocks."""

import asyncio
import ctypes
import logging
import shutil
import subprocess
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from service_kit.errors import StartupError

log = logging.getLogger(__name__)

SERVER_TIMEOUT_SECONDS = 10
_PAGE = 5_000
# Searches scan the mirror, so Chroma's neighbour graph is kept minimal. The default doubles a write's cost.
_CONFIGURATION = {"hnsw": {"space": "cosine", "ef_construction": 8, "max_neighbors": 4, "num_threads": 1}}


def are_unit_vectors(vectors: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Only unit vectors are stored, so any other comes from a damaged file."""
    squares: NDArray[np.float32] = np.einsum("ij,ij->i", vectors, vectors)
    return np.abs(squares - 1) < 1e-3


class Chroma(ABC):
    """What a folder and a server have in common."""

    @property
    @abstractmethod
    def client(self) -> Any: ...

    def wait(self, call: Any) -> Any:
        """The result of a call on the client or on a collection. A server's calls are coroutines."""
        return call

    def collection(self, name: str) -> Any:
        # Looked up each time, since another replica may have dropped it.
        return self.wait(
            self.client.get_or_create_collection(name, configuration=_CONFIGURATION, embedding_function=None)
        )

    def upsert(self, collection: Any, ids: list[str], vectors: NDArray[np.float32]) -> None:
        self.wait(collection.upsert(ids, vectors))

    def drop_where(self, is_unwanted: Callable[[str], bool]) -> None:
        for collection in self.wait(self.client.list_collections()):
            if is_unwanted(collection.name):
                self.wait(self.client.delete_collection(collection.name))

    def needs_rewrite(self, collection: Any) -> bool:
        return False

    @abstractmethod
    def close(self) -> None: ...


class Server(Chroma):
    """Chroma's clients have no timeout. This uses the async one, whose calls can be cancelled."""

    def __init__(self, url: str) -> None:
        import chromadb

        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="chroma-http", daemon=True).start()
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("it must look like http://host:port")
            secure = parts.scheme == "https"
            port = parts.port or (443 if secure else 8000)
            # Unless asked to, the async client does not check certificates.
            settings = _settings(chroma_server_ssl_verify=True)
            self._client = self.wait(
                chromadb.AsyncHttpClient(parts.hostname, port, secure, settings=settings)
            )
        except Exception as error:
            raise StartupError(f"cannot reach the Chroma server at CHAJA_CHROMA_URL: {error}") from error

    @property
    def client(self) -> Any:
        return self._client

    def wait(self, call: Any) -> Any:
        limited = asyncio.wait_for(call, SERVER_TIMEOUT_SECONDS)
        try:
            return asyncio.run_coroutine_threadsafe(limited, self._loop).result()
        except TimeoutError:
            raise TimeoutError(f"no reply in {SERVER_TIMEOUT_SECONDS} s") from None

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)


class Folder(Chroma):
    """Embedded Chroma.

    Chroma leaves a dropped collection's index folder on disk, and does not say which one it is. So the folder
    that appears at a collection's first write is noted in its metadata, and unclaimed ones are deleted.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        # Written at a clean stop: the times of the index files, to tell whether they changed since.
        self._stop_marker = path.with_name("chroma-closed")
        self._client: Any = None

    @classmethod
    def open(cls, path: Path) -> "Folder":
        """A damaged folder is emptied: all of it can be made again from the catalog."""
        folder = cls(path)
        try:
            # Damaged files can crash the process, so unless the stop was clean, a child reads them first.
            is_safe = folder._take_stop_marker() or not path.exists() or _is_sound_in_a_child(path)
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

            # Otherwise Chroma would reuse the half-built state of an attempt that failed.
            chromadb.api.shared_system_client.SharedSystemClient.clear_system_cache()
            self._client = chromadb.PersistentClient(self._path, _settings())
        return self._client

    def is_sound(self, read_all: bool = False) -> bool:
        """A file that was cut short still opens, so only reading all of it tells for certain."""
        try:
            self._disconnect()
            for collection in self.client.list_collections():
                collection.get(limit=1, include=["embeddings"])
                for start in range(0, collection.count() if read_all else 0, _PAGE):
                    page = collection.get(limit=_PAGE, offset=start, include=["embeddings"])
                    if not are_unit_vectors(np.asarray(page["embeddings"], np.float32)).all():
                        return False
        except KeyboardInterrupt:
            raise
        except BaseException:  # Chroma's Rust panics are not Exceptions.
            return False
        return True

    def upsert(self, collection: Any, ids: list[str], vectors: NDArray[np.float32]) -> None:
        if collection.metadata:
            collection.upsert(ids, vectors)
            return
        before = self._index_folders()
        collection.upsert(ids, vectors)
        if created := self._index_folders() - before:
            collection.modify(metadata={"folder": created.pop()})

    def needs_rewrite(self, collection: Any) -> bool:
        """Whether its folder is unknown: an older release wrote it, or its first write was interrupted."""
        return not collection.metadata and collection.count() > 0

    def drop_where(self, is_unwanted: Callable[[str], bool]) -> None:
        super().drop_where(is_unwanted)
        kept = self.client.list_collections()
        claimed = {each.metadata["folder"] for each in kept if each.metadata}
        unclaimed = set() if any(map(self.needs_rewrite, kept)) else self._index_folders() - claimed
        # Chroma keeps even a dropped collection in memory until it is closed.
        self._disconnect()
        for name in unclaimed:
            shutil.rmtree(self._path / name)

    def close(self) -> None:
        self._disconnect()
        with suppress(OSError):
            self._stop_marker.write_bytes(self._file_times())

    def _disconnect(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()
            # Each client has new threads, so glibc would keep the memory that the old ones freed.
            if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
                trim(0)

    def _index_folders(self) -> set[str]:
        return {each.name for each in self._path.iterdir() if each.is_dir()}

    def _take_stop_marker(self) -> bool:
        is_intact = self._stop_marker.exists() and self._stop_marker.read_bytes() == self._file_times()
        self._stop_marker.unlink(missing_ok=True)
        return is_intact

    def _file_times(self) -> bytes:
        return repr(sorted(file.stat().st_ctime_ns for file in self._path.glob("*/*"))).encode()


def _is_sound_in_a_child(path: Path) -> bool:
    command = [sys.executable, "-m", __name__, str(path)]
    # In a session of its own, so that Ctrl-C is not taken for damage.
    return subprocess.run(command, capture_output=True, start_new_session=True).returncode == 0


def _settings(**options: Any) -> Any:
    from chromadb.config import Settings

    # Chroma would otherwise obey a .env file in the working directory.
    return Settings(_env_file=None, anonymized_telemetry=False, **options)


if __name__ == "__main__":
    sys.exit(not Folder(Path(sys.argv[1])).is_sound(read_all=True))
