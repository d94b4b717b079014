"""Starts the embedding service. The port opens once it can answer."""

import asyncio
import gc
import logging
import sys
from contextlib import AsyncExitStack

from embed_service import memory
from embed_service.metrics.server import serving_metrics
from embed_service.models.embedder import Embedder
from embed_service.models.reranker import Reranker
from embed_service.models.scheduler import Scheduler
from embed_service.models.spec import embedder_spec
from embed_service.rpc.server import check_port_is_free, listening
from embed_service.rpc.service import methods_by_name
from embed_service.search.searcher import Searcher
from embed_service.settings import Settings
from embed_service.storage.opening import open_store
from embed_service.storage.tables import MIGRATIONS
from service_kit import process
from service_kit.database import open_database

log = logging.getLogger(__name__)


async def serve(settings: Settings) -> None:
    # The inference threads need the interpreter only briefly; by default they would wait 5 ms for it.
    sys.setswitchinterval(0.0005)
    async with AsyncExitStack() as stack:
        database = stack.enter_context(open_database(settings, "catalog", MIGRATIONS))
        check_port_is_free(settings.host, settings.grpc_port, "--grpc-port")
        if settings.metrics_port:
            check_port_is_free(settings.host, settings.metrics_port, "--metrics-port")
            stack.enter_context(serving_metrics(settings.metrics_port, settings))

        scheduler = stack.enter_context(Scheduler(settings))
        embedder = Embedder.load(embedder_spec(settings), scheduler, settings)
        reranker = Reranker(scheduler, settings)
        if settings.preload_reranker:
            await reranker.load()
        searcher = await Searcher.create(embedder, reranker, settings.synonyms, settings.cache_dir)

        # Loading makes millions of objects and next to no garbage, so it is seldom worth looking for any.
        usual = gc.get_threshold()
        gc.set_threshold(1_000_000)
        store = await stack.enter_async_context(open_store(database, embedder, settings))
        gc.set_threshold(*usual)

        # Everything loaded so far lives until exit, so collecting it would only pause calls.
        gc.freeze()
        stack.callback(asyncio.create_task(memory.keep_giving_back()).cancel)
        stop = process.stop_requested()
        methods = methods_by_name(embedder, searcher, store)
        address = await stack.enter_async_context(listening(methods, settings))
        log.info("ready: gRPC on %s", address)
        await stop.wait()


if __name__ == "__main__":
    process.run("embed_service", Settings, serve)
