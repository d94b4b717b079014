"""Opening Chroma: embedded in a folder, or a server."""

import logging
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from service_kit.errors import StartupError

log = logging.getLogger(__name__)

Client = Any

_SERVER_TIMEOUT_SECONDS = 10


def connect(url: str) -> Client:
    import chromadb

    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("it must look like http://host:port")
        secure = parts.scheme == "https"
        port = parts.port or (443 if secure else 8000)
        client: Client = chromadb.HttpClient(parts.hostname, port, ssl=secure, settings=_settings())
    except Exception as error:
        raise StartupError(f"cannot reach the Chroma server at CHAJA_CHROMA_URL: {error}") from error
    # Chroma has no setting for this, and would wait for ever.
    client._server._session.timeout = _SERVER_TIMEOUT_SECONDS
    return client


def open_folder(folder: Path) -> Client:
    """A damaged folder is emptied: all of it can be made again from the catalog."""
    # Before the marker is set, so that a stop during the slow import is not taken for damage.
    import chromadb  # noqa: F401

    # Damage can crash the process outright, which leaves this file for the next start to find.
    marker = folder.with_name("chroma-opening")
    try:
        crashed = marker.exists()
        marker.touch()
        if crashed or not (client := _open_if_sound(folder)):
            log.warning("the vector index in %s is damaged; rebuilding it from the catalog", folder)
            shutil.rmtree(folder, ignore_errors=True)
            client = _open_if_sound(folder)
        marker.unlink()
    except OSError as error:
        raise StartupError(f"cannot use {folder}: {error.strerror}") from error
    if not client:
        raise StartupError(f"cannot create the vector index in {folder}; is the disk full?")
    return client


def _open_if_sound(folder: Path) -> Client | None:
    import chromadb
    from chromadb.api.shared_system_client import SharedSystemClient

    client: Client = None
    try:
        _remove_dropped_segments(folder)
        client = chromadb.PersistentClient(folder, _settings())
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


def _remove_dropped_segments(folder: Path) -> None:
    """Chroma leaves a deleted collection's vectors on the disk."""
    if segments := [each for each in folder.glob("*") if each.is_dir()]:
        with closing(sqlite3.connect(folder / "chroma.sqlite3")) as database:
            living = {id for (id,) in database.execute("SELECT id FROM segments")}
        for segment in segments:
            if segment.name not in living:
                shutil.rmtree(segment)


def _settings() -> Any:
    from chromadb.config import Settings

    # Chroma would otherwise obey a .env file in the working directory.
    return Settings(_env_file=None, anonymized_telemetry=False)
