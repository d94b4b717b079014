"""The vectors of catalog format 1, which only Chroma had. The first start takes them into the catalog.

Their graph was too sparse to be searched, so it is deleted. What cannot be read is embedded again.
"""

import logging
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from embed_service.keys import text_key
from embed_service.storage.hnsw.chroma import BATCH, PREFIX, client_settings
from embed_service.storage.hnsw.folder import Folder
from embed_service.storage.hnsw.server import Server
from embed_service.storage.tables import chunks

log = logging.getLogger(__name__)


class Released:
    """Every call blocks, and one thread makes them all."""

    def __init__(self, chroma: Folder | Server, model: str) -> None:
        self._chroma = chroma
        self._model = model
        self._client: Any = None
        self._reading = ""
        self._unreadable: set[str] = set()
        if isinstance(chroma, Server):
            self._on_server: list[str] = []
            # If it is down, they are embedded again, and a later start deletes them.
            with suppress(Exception):
                self._on_server = [name for name in chroma.collection_names() if "." not in name]
            self.exists = bool(self._on_server)
        else:
            # Damaged files can crash the process, which must not happen at every start.
            self._crash_marker = chroma.path / "being-read"
            self.exists = (chroma.path / "chroma.sqlite3").exists() and not self._crash_marker.exists()

    def get(self, name: str, passages: Collection[str]) -> dict[str, bytes]:
        """Those of the passages' vectors that it has, in float16."""
        if name in self._unreadable:
            return {}
        try:
            if isinstance(self._chroma, Server):
                return self._get(self._chroma.client, name, passages)
            self._crash_marker.touch()
            try:
                return self._get(self._folder_client(self._chroma, name), name, passages)
            finally:
                self._crash_marker.unlink()
        except BaseException as error:  # Chroma's Rust panics are not Exceptions.
            log.info("the earlier vectors of %s are not to be had: %.200r", name, error)
            self._unreadable.add(name)
            return {}

    def delete(self, names: Iterable[str]) -> None:
        if isinstance(self._chroma, Server):
            prefixes = tuple(map(_prefix, names))
            for stored in self._on_server:
                if stored.startswith(prefixes):
                    self._chroma.drop_collection(stored)
            return
        self._disconnect()
        self._chroma.path.with_name("chroma-closed").unlink(missing_ok=True)
        # The database goes first and the folders last, so a kill leaves nothing that would be read again.
        for path in sorted(self._chroma.path.glob("*"), key=lambda path: path.name != "chroma.sqlite3"):
            if not path.name.startswith(PREFIX):
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _get(self, client: Any, name: str, passages: Collection[str]) -> dict[str, bytes]:
        wait, by_id = self._chroma.wait, {text_key(text).hex(): text for text in passages}
        collection = wait(client.get_collection(_prefix(name) + self._model, embedding_function=None))
        found = {}
        for ids in chunks(by_id, BATCH):
            stored = wait(collection.get(ids, include=["embeddings"]))
            for id, vector in zip(stored["ids"], stored["embeddings"], strict=True):
                # Only unit vectors were stored, so any other comes from a damaged file.
                if abs(np.dot(vector, vector) - 1) < 1e-3:
                    found[by_id[id]] = np.asarray(vector, "<f2").tobytes()
        return found

    def _folder_client(self, folder: Folder, name: str) -> Any:
        """A new one for each collection, since a client keeps the files of all that it has read open."""
        import chromadb

        if name != self._reading:
            self._disconnect()
            self._client, self._reading = chromadb.PersistentClient(folder.path, client_settings()), name
        return self._client

    def _disconnect(self) -> None:
        client, self._client, self._reading = self._client, None, ""
        if client:
            client.close()


def _prefix(name: str) -> str:
    return f"{PREFIX}{text_key(name).hex()}-"
