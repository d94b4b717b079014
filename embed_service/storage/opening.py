"""Puts the store together at a start, and sweeps what it no longer needs."""

import asyncio
import logging
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import count

from embed_service import metrics
from embed_service.models.embedder import Embedder
from embed_service.settings import Settings
from embed_service.storage.catalog import Catalog
from embed_service.storage.derived import GRACE_SECONDS, Derived
from embed_service.storage.embedding import VectorMaker
from embed_service.storage.entries import EntryReader
from embed_service.storage.hnsw.folder import Folder
from embed_service.storage.hnsw.index import Backend
from embed_service.storage.hnsw.released import Released
from embed_service.storage.hnsw.server import Server
from embed_service.storage.hnsw.threads import ChromaFailed, Threads
from embed_service.storage.hnsw.upkeep import Indexes
from embed_service.storage.store import Store
from embed_service.storage.threads import in_thread
from service_kit.database import Database
from service_kit.errors import StartupError

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 3600


@asynccontextmanager
async def open_store(database: Database, embedder: Embedder, settings: Settings) -> AsyncIterator[Store]:
    catalog, derived = Catalog(database), Derived(database, embedder.fingerprint)
    chroma, threads = _open_chroma(settings), Threads()
    backend = Backend(chroma, threads, catalog, derived)
    indexes = Indexes(backend, embedder.fingerprint, settings.scan_limit, settings.erase_hours * 3600)
    vectors = VectorMaker(embedder, derived)
    store = Store(catalog, vectors, EntryReader(embedder, derived, vectors), indexes)
    async with AsyncExitStack() as stack:
        stack.callback(indexes.close)
        try:
            released = await threads.write(Released, chroma, embedder.fingerprint)
            if released.exists:
                vectors.find_elsewhere = lambda name, texts: threads.write(released.get, name, texts)
            await store.load()
            vectors.find_elsewhere = None
            await threads.write(released.delete, store.views())
        except ChromaFailed as error:
            raise StartupError(f"cannot use Chroma: {error}") from None
        metrics.VECTORS_IN_MEMORY.set_function(
            lambda: sum(view.snapshot.held_vectors for view in store.views().values())
        )
        stack.callback(asyncio.create_task(_sweep(derived, indexes, catalog.is_shared)).cancel)
        if catalog.is_shared:
            stack.callback(asyncio.create_task(store.follow()).cancel)
        yield store


def _open_chroma(settings: Settings) -> Folder | Server:
    folder = settings.data_dir / "catalog" / "chroma"
    if not settings.chroma_url:
        return Folder(folder)
    token = settings.chroma_token.get_secret_value() if settings.chroma_token else None
    server = Server(settings.chroma_url, token, settings.chroma_tenant, settings.chroma_database)
    # Or the indexes from before the server would keep deleted documents' vectors for ever.
    shutil.rmtree(folder, ignore_errors=True)
    return server


async def _sweep(derived: Derived, indexes: Indexes, is_shared: bool) -> None:
    # Replicas change their model one at a time, so what the old one made stays for a while. It is swept once
    # for each start, or a replica that has not changed yet would go on to sweep the new one's.
    grace = GRACE_SECONDS if is_shared else 0
    is_swept = False
    for hour in count():
        try:
            await in_thread(derived.sweep_unfinished)
            if hour * _SWEEP_SECONDS >= grace and not is_swept:
                await in_thread(derived.sweep_other_models, grace)
                await indexes.sweep(grace)
                is_swept = True
        except ChromaFailed as error:
            log.warning("cannot delete unused indexes: %s", error)
        except Exception:
            log.exception("cannot delete unused vectors")
        await asyncio.sleep(_SWEEP_SECONDS)
