"""Builds the orchestrator from its settings, serves, and drains on SIGTERM."""

import errno
import gc
import logging
import os
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from aiohttp import web

import chaja
from orchestrator.chat import Chat
from orchestrator.conversations.store import MIGRATIONS, Store
from orchestrator.desk.desk import Desk
from orchestrator.desk.phrasings import background
from orchestrator.desk.phrasings.writer import PhrasingWriter
from orchestrator.http import state
from orchestrator.http.app import create_app
from orchestrator.pipeline.assistant import load_assistants
from orchestrator.settings import Settings
from service_kit.database import open_database
from service_kit.errors import StartupError
from service_kit.process import stop_requested
from service_kit.tls import tls_context

if TYPE_CHECKING:
    from orchestrator.claude.client import Claude

log = logging.getLogger(__name__)


async def serve(settings: Settings) -> None:
    # Objects made at start-up are never freed. Garbage collection over them slows the start by a quarter and
    # later pauses replies, so it is off until they are frozen below.
    gc.disable()
    async with AsyncExitStack() as stack:
        retrieval = await stack.enter_async_context(_connect(settings))
        if claude := _claude(settings):
            stack.push_async_callback(claude.close)
        assistants = load_assistants(settings.assistant or [], retrieval, claude, settings.max_claude_calls)
        store = Store(stack.enter_context(open_database(settings, "conversations", MIGRATIONS)))
        stack.callback(store.close)
        desk = await stack.enter_async_context(Desk(assistants, store))
        chat = Chat(desk)
        stack.push_async_callback(chat.close)
        phrasings = PhrasingWriter(desk, retrieval, claude, settings.phrasings_model)
        if claude and settings.auto_phrasings_limit:
            background.start(desk, phrasings, settings.auto_phrasings_limit)

        app = create_app(settings, retrieval, chat, has_claude=claude is not None)
        app[state.PHRASINGS] = phrasings
        # Without handler_cancellation, a Claude call would run on for a client that has left.
        runner = web.AppRunner(
            app,
            handler_cancellation=True,
            access_log=None,
            shutdown_timeout=settings.drain_seconds or 0.001,
            # It also ends a connection whose header never finishes.
            keepalive_timeout=settings.idle_seconds,
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        gc.freeze()
        gc.enable()
        stop = stop_requested()
        address = await _listen(runner, settings)
        log.info(
            f"listening on {address}", extra={"assistants": ",".join(assistants), "claude": bool(claude)}
        )
        await stop.wait()


def _connect(settings: Settings) -> chaja.AsyncClient:
    return chaja.AsyncClient(
        settings.target,
        api_key=settings.api_key.get_secret_value() if settings.api_key else None,
        tls=settings.target_tls,
        root_certificates=settings.target_tls_ca.read_bytes() if settings.target_tls_ca else None,
    )


def _claude(settings: Settings) -> "Claude | None":
    if settings.claude_provider == "anthropic" and not os.environ.get("ANTHROPIC_API_KEY", "").strip():
        log.info("ANTHROPIC_API_KEY is not set, so assistants will quote the documents")
        return None
    from orchestrator.claude.client import Claude

    return Claude(settings.claude_provider)


async def _listen(runner: web.AppRunner, settings: Settings) -> str:
    site = web.TCPSite(
        runner, settings.host, settings.http_port, ssl_context=tls_context(settings), backlog=1024
    )
    try:
        await site.start()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartupError(f"port {settings.http_port} is in use: choose another --http-port") from None
        raise StartupError(
            f"cannot listen on {settings.host}:{settings.http_port}: {error.strerror}"
        ) from None
    return site.name
