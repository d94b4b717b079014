"""What happens around every RPC: the key, the request id, parsing, the status, the log and the metrics."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import nullcontext
from functools import cache
from typing import Any

import grpc
import sqlalchemy as sa
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from chaja import AccessDenied, ChajaError, DeadlineExceeded, InvalidRequest, limits
from chaja.errors import STATUSES
from embed_service import metrics
from embed_service.rpc import admission
from embed_service.rpc.parsing import parse_strictly
from embed_service.settings import Settings
from service_kit import logs
from service_kit.access import Access, access_of
from service_kit.database import is_disk_full
from service_kit.sql.sqlite_files import is_damage

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[Any, Any]

_READ_KEY_RPCS = {"Embed", "Search", "Rank", "Suggest", "ListKeys"}
# Error text travels in a header, at 9 bytes per Hangul character. If it is too long, the client gets
# RESOURCE_EXHAUSTED in place of the real status.
_MESSAGE_CHARS = 500

_rpc_seconds = cache(metrics.RPC_SECONDS.labels)


class _NoKey(AccessDenied):
    pass


def handler(method: MethodDescriptor, serve: Callable[[Any], Awaitable[Message]], settings: Settings) -> Any:
    name, kind, is_stream = method.name, GetMessageClass(method.input_type), method.client_streaming
    needed = Access.READ if name in _READ_KEY_RPCS else Access.FULL
    gate = admission.writes if name in limits.WRITE_RPCS else admission.reads

    async def read_each(context: Context, ticket: admission.Ticket) -> AsyncIterator[Message]:
        while (data := await read_message(context, settings, gate)) is not None:
            ticket.add_bytes(len(data))
            yield await parse_strictly(kind, data)
        await _confirm_finished(context)

    async def respond(context: Context) -> Message:
        if is_stream:
            with gate.admit(limits.MESSAGE_BYTES) as ticket:
                return await serve(read_each(context, ticket))
        with admission.backlog.set_aside():
            data = await read_message(context, settings)
        if data is None:
            raise InvalidRequest(f"the call ended without its {kind.__name__}")
        with gate.admit(len(data)) as ticket:
            ticket.add_bytes(len(data))
            return await serve(await parse_strictly(kind, data))

    async def handle(_: Any, context: Context) -> bytes:
        started, status = time.perf_counter(), grpc.StatusCode.CANCELLED
        headers = _headers(context)
        logs.begin_request(headers.get("x-request-id", ""))
        try:
            _check_access(headers, needed, settings)
            response = await respond(context)
            status = grpc.StatusCode.OK
            return response.SerializeToString()
        except Exception as error:
            status, message = _status_of(error)
            # Not context.abort, whose exception keeps the request in memory until a garbage collection.
            context.set_code(status)
            context.set_details(message[:_MESSAGE_CHARS])
            return b""
        finally:
            seconds = time.perf_counter() - started
            _rpc_seconds(name, status.name).observe(seconds)
            log.debug("%s %s in %.1f ms", name, status.name, seconds * 1000)

    # The same on the wire. For a unary handler, gRPC would wait for the message itself, with no time limit
    # and before the key is checked.
    return grpc.stream_unary_rpc_method_handler(handle)


async def read_message(context: Context, settings: Settings, gate: admission.Gate | None = None) -> Any:
    """None at the stream's end. A `gate` that is full may end the wait early."""
    try:
        async with asyncio.timeout(settings.idle_seconds) as wait:
            with gate.idling(wait) if gate else nullcontext():
                message = await context.read()
    except TimeoutError:
        raise DeadlineExceeded(
            "the call's next message did not arrive in time; nothing was changed"
        ) from None
    return None if message is grpc.aio.EOF else message


async def require_any_key(context: Context, settings: Settings) -> None:
    try:
        _check_access(_headers(context), Access.READ, settings)
    except AccessDenied as error:
        await context.abort(*_status_of(error))


async def _confirm_finished(context: Context) -> None:
    """Raises if the client's stream broke off.

    grpc.aio ends a broken stream just like a complete one, and committing half a source would delete the
    other half. Sending anything tells them apart, because it fails on a broken call.
    """
    try:
        await context.send_initial_metadata(())
    except Exception:
        raise asyncio.CancelledError from None


def _headers(context: Context) -> dict[str, Any]:
    return dict(context.invocation_metadata() or ())


def _check_access(headers: dict[str, Any], needed: Access, settings: Settings) -> None:
    access = access_of(headers.get("authorization", ""), settings)
    if access is Access.NONE:
        raise _NoKey("the API key is missing or wrong; send it as `authorization: Bearer KEY`")
    if access < needed:
        raise AccessDenied("the read-only key may only embed, search, rank, suggest and list keys")


def _status_of(error: Exception) -> tuple[grpc.StatusCode, str]:
    if isinstance(error, _NoKey):
        return grpc.StatusCode.UNAUTHENTICATED, str(error)
    if isinstance(error, ChajaError):
        return next(codes[0] for kind, codes in STATUSES.items() if isinstance(error, kind)), str(error)
    log.error("a call failed", exc_info=error)
    if is_disk_full(error):
        return grpc.StatusCode.RESOURCE_EXHAUSTED, "the service's disk is full; nothing was changed"
    if is_damage(error):
        return grpc.StatusCode.DATA_LOSS, "the catalog's file, catalog.sqlite3, is damaged; restore a backup"
    if isinstance(error, sa.exc.OperationalError | sa.exc.TimeoutError):
        return grpc.StatusCode.UNAVAILABLE, "the catalog's database cannot be reached or written to"
    return grpc.StatusCode.INTERNAL, f"the service failed; its log has request {logs.request_id.get()}"
