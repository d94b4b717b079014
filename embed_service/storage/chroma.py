"""Opening Chroma: embedded in a folder, or a server. Every call blocks."""

import logging
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from service_kit.errors import StartupError

log = logging.getLogger(__name__)

SERVER_TIMEOUT_SECONDS = 10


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

    def free_dropped(self) -> None:
        """A client has no way to make the server do so."""

    def close(self) -> None:
        self.client.close()


class Folder:
    """A damaged folder is emptied: all of it can be made again from the catalog."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._seal = path.with_name("chroma-closed")
        try:
            # Damage can crash the process outright, so a child tries files that a clean stop did not leave.
            is_safe = self._break_seal() or not path.exists() or _opens_in_a_child(path)
            if not (is_safe and (client := _open_if_sound(path))):
                log.warning("the vector index in %s is damaged; rebuilding it from the catalog", path)
                shutil.rmtree(path, ignore_errors=True)
                client = _open_if_sound(path)
        except OSError as error:
            raise StartupError(f"cannot use {path}: {error.strerror}") from error
        if not client:
            raise StartupError(f"cannot create the vector index in {path}; is the disk full?")
        self.client: Any = client

    def free_dropped(self) -> None:
        """Chroma keeps a dropped collection in memory and on the disk for as long as it is open."""
        self.client.close()
        self.client = _open(self._path)

    def close(self) -> None:
        self.client.close()
        with suppress(OSError):
            self._seal.write_text(self._listing())

    def _break_seal(self) -> bool:
        is_intact = self._seal.exists() and self._seal.read_bytes() == self._listing().encode()
        self._seal.unlink(missing_ok=True)
        return is_intact

    def _listing(self) -> str:
        return repr(sorted(file.stat().st_ctime_ns for file in self._path.glob("*/*")))


def _opens_in_a_child(path: Path) -> bool:
    # In a session of its own, so that Ctrl-C is not taken for damage.
    child = subprocess.run(
        [sys.executable, "-m", __name__, path], capture_output=True, start_new_session=True
    )
    return child.returncode == 0


def _open_if_sound(path: Path) -> Any:
    from chromadb.api.shared_system_client import SharedSystemClient

    client: Any = None
    try:
        client = _open(path)
        for collection in client.list_collections():
            collection.get(limit=1, include=["embeddings"])
    except BaseException as error:  # Chroma's Rust panics are not Exceptions.
        if isinstance(error, KeyboardInterrupt | SystemExit):
            raise
        with suppress(Exception):
            client.close()
        SharedSystemClient.clear_system_cache()
        return None
    return client


def _open(path: Path) -> Any:
    import chromadb

    # Chroma never removes a dropped collection's files.
    if segments := [each for each in path.glob("*") if each.is_dir()]:
        with closing(sqlite3.connect(path / "chroma.sqlite3")) as database:
            living = {id for (id,) in database.execute("SELECT id FROM segments")}
        for segment in segments:
            if segment.name not in living:
                shutil.rmtree(segment)
    return chromadb.PersistentClient(path, _settings())


def _settings() -> Any:
    from chromadb.config import Settings

    # Chroma would otherwise obey a .env file in the working directory.
    return Settings(_env_file=None, anonymized_telemetry=False)


if __name__ == "__main__":
    sys.exit(not _open_if_sound(Path(sys.argv[1])))
