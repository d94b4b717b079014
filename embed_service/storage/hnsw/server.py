"""A Chroma server that replicas share."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from chaja import Role
from embed_service.storage.hnsw.chroma import BATCH, CONFIGURATION, PREFIX, ROLES, Chroma, client_settings
from service_kit.errors import StartupError

TIMEOUT_SECONDS = 10
SEARCH_TIMEOUT_SECONDS = 1
_NAMES_PER_PAGE = 100


class Server(Chroma):
    """Chroma's clients have no timeout. This uses the async one, whose calls can be cancelled."""

    is_shared = True
    most_results = BATCH

    def __init__(self, url: str, token: str | None, tenant: str, database: str) -> None:
        import chromadb

        self._handles: dict[str, Any] = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="chroma-http", daemon=True).start()
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("it must look like http://host:port")
            secure = parts.scheme == "https"
            port = parts.port or (443 if secure else 8000)
            # Chroma Cloud reads the first header, and most proxies the second.
            headers = {"X-Chroma-Token": token, "Authorization": f"Bearer {token}"} if token else None
            # Unless asked to, the async client does not check certificates.
            settings = client_settings(chroma_server_ssl_verify=True)
            self.client = self.wait(
                chromadb.AsyncHttpClient(parts.hostname, port, secure, headers, settings, tenant, database)
            )
        except Exception as error:
            self.close()
            cause = str(error).replace(token, "***") if token else error
            raise StartupError(f"cannot use the Chroma server at CHAJA_CHROMA_URL: {cause}") from None

    def wait(self, call: Any, *, is_search: bool = False) -> Any:
        seconds = SEARCH_TIMEOUT_SECONDS if is_search else TIMEOUT_SECONDS
        try:
            return asyncio.run_coroutine_threadsafe(asyncio.wait_for(call, seconds), self._loop).result()
        except TimeoutError:
            raise TimeoutError(f"no reply in {seconds} s") from None

    def collection_names(self) -> list[str]:
        names = []
        for offset in count(0, _NAMES_PER_PAGE):
            page = self.wait(self.client.list_collections(_NAMES_PER_PAGE, offset))
            names += [each.name for each in page if each.name.startswith(PREFIX)]
            if len(page) < _NAMES_PER_PAGE:
                break
        return names

    def names(self) -> list[str]:
        parts = (name.rpartition(".") for name in self.collection_names())
        return [name for name, _, role in parts if role == "passage"]

    def create(self, name: str) -> None:
        for role in ROLES:
            options = {"configuration": CONFIGURATION, "embedding_function": None}
            self.wait(self.client.get_or_create_collection(f"{name}.{role}", **options))

    def drop(self, name: str) -> None:
        for role in ROLES:
            self.drop_collection(f"{name}.{role}")

    def drop_collection(self, name: str) -> None:
        from chromadb.errors import NotFoundError

        self._handles.pop(name, None)
        with suppress(NotFoundError):
            self.wait(self.client.delete_collection(name))

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    @contextmanager
    def collection(self, name: str, role: Role, *, fresh: bool = False) -> Iterator[Any]:
        name = f"{name}.{role}"
        if fresh or not (handle := self._handles.get(name)):
            # A search is what usually finds no handle.
            call = self.client.get_collection(name, embedding_function=None)
            handle = self._handles[name] = self.wait(call, is_search=not fresh)
        yield handle
