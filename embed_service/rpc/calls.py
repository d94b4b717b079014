"""What happens around every RPC: the key, the request id, parsing, the status, the log and the metrics."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cache
from typing import Any

import grpc
import sqlalchemy as sa
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from chaja import AccessDenied, ChajaError, limits
from chaja.errors import STATUSES
from embed_service import metrics
from embed_service.rpc import admission
from embed_service.rpc.checks import parse_strictly
from embed_service.settings import Settings
from service_kit import logs
from service_kit.access import Access, access_of
from service_kit.database import is_disk_full

log = logging.getLogger(__name__)

Context = grpc.aio.ServicerContext[Any, Any]

_READ_KEY_RPCS = {"Embed", "Search", "Rank", "Suggest"}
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

    def parse(data: bytes, ticket: admission.Ticket) -> Message:
        ticket.add_bytes(len(data))
        return parse_strictly(kind, data)

    async def parse_each(
        stream: AsyncIterator[bytes], ticket: admission.Ticket, context: Context
    ) -> AsyncIterator[Message]:
        async for data in stream:
            yield parse(data, ticket)
        await _confirm_finished(context)

    async def handle(request: Any, context: Context) -> bytes:
        started, status = time.perf_counter(), grpc.StatusCode.CANCELLED
        headers = _headers(context)
        logs.begin_request(headers.get("x-request-id", ""))
        try:
            _check_access(headers, needed, settings)
            with gate.admit(limits.MESSAGE_BYTES if is_stream else len(request)) as ticket:
                response = await serve(
                    parse_each(request, ticket, context) if is_stream else parse(request, ticket)
                )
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

    if is_stream:
        return grpc.stream_unary_rpc_method_handler(handle)
    return grpc.unary_unary_rpc_method_handler(handle)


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
        raise AccessDenied("the read-only key may only embed, search and rank")


def _status_of(error: Exception) -> tuple[grpc.StatusCode, str]:
    if isinstance(error, _NoKey):
        return grpc.StatusCode.UNAUTHENTICATED, str(error)
    if isinstance(error, ChajaError):
        return next(codes[0] for kind, codes in STATUSES.items() if isinstance(error, kind)), str(error)
    log.error("a call failed", exc_info=error)
    if is_disk_full(error):
        return grpc.StatusCode.RESOURCE_EXHAUSTED, "the service's disk is full; nothing was changed"
    if isinstance(error, sa.exc.OperationalError | sa.exc.TimeoutError):
        return grpc.StatusCode.UNAVAILABLE, "the catalog's database cannot be reached or written to"
    return grpc.StatusCode.INTERNAL, f"the service failed; its log has request {logs.request_id.get()}"
