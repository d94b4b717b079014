"""A reply as server-sent events."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Annotated, Any

from aiohttp import web
from pydantic_core import to_json

from orchestrator.http.failures import describe
from orchestrator.http.routing import Content
from orchestrator.reply import Reply

_EVENTS = "With `stream`: `delta` events of `text`, then `done` (a Reply) or `error` (an Error)."
EventStream = Annotated[web.StreamResponse, Content("text/event-stream", description=_EVENTS)]

_KEEP_ALIVE_SECONDS = 10
_KEEP_ALIVE = b": keep-alive\n\n"
# The second header stops nginx from holding events back.
_HEADERS = {"Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no"}
# JSON allows these raw in a string, but some clients split lines at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


async def stream_reply(
    request: web.Request, produce: Callable[[Callable[[str], None]], Coroutine[Any, Any, Reply]]
) -> EventStream:
    """The stream opens when `produce` first emits, so an error before then keeps its HTTP status."""
    pieces: asyncio.Queue[str | None] = asyncio.Queue()
    turn = asyncio.create_task(produce(pieces.put_nowait))
    turn.add_done_callback(lambda _: pieces.put_nowait(None))
    response = web.StreamResponse(headers=_HEADERS)
    try:
        piece = await pieces.get()
        if piece is None:
            turn.result()  # Raises if the turn failed before its first piece.
        with suppress(ConnectionError):
            await response.prepare(request)
            sent = ""
            while piece is not None:
                await response.write(_event("delta", {"text": piece}) if piece else _KEEP_ALIVE)
                sent += piece
                piece = await _next_piece(pieces)
            await response.write_eof(_ending(turn, sent))
        return response
    finally:
        turn.cancel()


async def _next_piece(pieces: asyncio.Queue[str | None]) -> str | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_KEEP_ALIVE_SECONDS):
            return await pieces.get()
    return ""


def _ending(turn: asyncio.Task[Reply], sent: str) -> bytes:
    try:
        reply = turn.result()
    except Exception as error:
        return _event("error", describe(error)[1])
    rest = reply.answer[len(sent) :] if reply.answer.startswith(sent) else ""
    return (_event("delta", {"text": rest}) if rest else b"") + _event("done", reply)


def _event(name: str, data: object) -> bytes:
    return f"event: {name}\ndata: {to_json(data).decode().translate(_LINE_BREAKS)}\n\n".encode()
