"""A Chroma server that replicas share."""

import asyncio
import logging
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from chaja import Role
from embed_service.storage.hnsw.chroma import (
    BATCH,
    CONFIGURATION,
    PREFIX,
    ROLES,
    Chroma,
    Progress,
    client_settings,
)
from service_kit.errors import StartupError

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
SEARCH_TIMEOUT_SECONDS = 1
_RECONNECT_SECONDS = 2
_NAMES_PER_PAGE = 100


class Server(Chroma):
    """Chroma's clients have no timeout. This uses the async one, whose calls can be cancelled."""

    is_shared = True
    most_results = BATCH

    def __init__(self, url: str, token: str | None, tenant: str, database: str) -> None:
        """A server that refuses these settings stops the start. One that is down does not."""
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("it must look like http://host:port")
            secure = parts.scheme == "https"
            self._address = (parts.hostname, parts.port or (443 if secure else 8000), secure)
        except ValueError as error:
            raise StartupError(f"cannot use CHAJA_CHROMA_URL: {error}") from None
        self._token, self._tenant, self._database = token, tenant, database
        self._client: Any = None
        self._failure, self._next_attempt = "", 0.0
        self._handles: dict[str, Any] = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="chroma-http", daemon=True).start()
        try:
            self._connect()
        except ConnectionError as error:
            if _is_refusal(error):
                self.close()
                raise StartupError(f"cannot use the Chroma server at CHAJA_CHROMA_URL: {error}") from None
            log.warning(
                "the Chroma server is down, so every collection is scanned until it answers: %s", error
            )

    @property
    def client(self) -> Any:
        if not self._client:
            if time.monotonic() < self._next_attempt:
                raise ConnectionError(self._failure)
            self._connect()
        return self._client

    def _connect(self) -> None:
        import chromadb

        token = self._token
        # Chroma Cloud reads the first header, and most proxies the second.
        headers = {"X-Chroma-Token": token, "Authorization": f"Bearer {token}"} if token else None
        # Unless asked to, the async client does not check certificates.
        settings = client_settings(chroma_server_ssl_verify=True)
        try:
            self._client = self.wait(
                chromadb.AsyncHttpClient(*self._address, headers, settings, self._tenant, self._database)
            )
        except Exception as error:
            self._failure = str(error).replace(token, "***") if token else str(error)
            self._next_attempt = time.monotonic() + _RECONNECT_SECONDS
            raise ConnectionError(self._failure) from error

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

    def progress(self, name: str) -> Progress | None:
        from chromadb.errors import NotFoundError

        try:
            # An interrupted drop leaves only the passages.
            with self.collection(name, "query", fresh=True):
                return super().progress(name)
        except NotFoundError:
            return None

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


def _is_refusal(error: BaseException | None) -> bool:
    """Whether a 4xx reply or a bad certificate is behind it. Chroma's client wraps these in other errors."""
    from chromadb.errors import ChromaError

    while error:
        response = getattr(error, "response", None)
        status = error.code() if isinstance(error, ChromaError) else getattr(response, "status_code", 0)
        if isinstance(error, ssl.SSLCertVerificationError) or (400 <= status < 500 and status != 429):
            return True
        error = error.__cause__ or error.__context__
    return False
