"""Opening Chroma: embedded in a folder, or a server."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from service_kit.errors import StartupError

log = logging.getLogger(__name__)

Client = Any


def connect(url: str) -> Client:
    import chromadb

    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("it must look like http://host:port")
        secure = parts.scheme == "https"
        port = parts.port or (443 if secure else 8000)
        return chromadb.HttpClient(parts.hostname, port, ssl=secure, settings=_settings())
    except Exception as error:
        raise StartupError(f"cannot reach the Chroma server at CHAJA_CHROMA_URL: {error}") from error


def open_folder(folder: Path) -> Client:
    """A damaged folder is emptied: all of it can be made again from the catalog."""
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


def _settings() -> Any:
    from chromadb.config import Settings

    # Chroma would otherwise obey a .env file in the working directory.
    return Settings(_env_file=None, anonymized_telemetry=False)
