"""The gRPC server, with standard health and reflection."""

import errno
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import grpc
from grpc_health.v1 import health, health_pb2

from chaja import limits
from chaja.v1 import retrieval_pb2 as pb
from embed_service.rpc import calls, standard
from embed_service.rpc.service import Methods
from embed_service.settings import Settings
from service_kit.errors import StartupError
from service_kit.tls import tls_context

_SERVICE = pb.DESCRIPTOR.services_by_name["Retrieval"]
# gRPC's own limit is far above what admission.py lets in, so that health checks get through under load.
_MAX_CALLS = 10_000
_OPTIONS = [
    # Past these limits gRPC cancels new calls without giving a reason.
    ("grpc.server.max_pending_requests", _MAX_CALLS),
    ("grpc.server.max_pending_requests_hard_limit", _MAX_CALLS),
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    # Otherwise a second server would share the port and take half the calls.
    ("grpc.so_reuseport", 0),
    # Keepalive pings let each side notice a dead peer. With the defaults that takes two hours.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
]


def check_port_is_free(host: str, port: int, option: str) -> None:
    """Lets a start fail at once, not after the model has loaded."""
    host = host.strip("[]")
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = "the port is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise StartupError(f"cannot listen on {host}:{port}: {cause}; choose another with {option}") from None


@asynccontextmanager
async def listening(methods: Methods, settings: Settings) -> AsyncIterator[str]:
    """Yields the address. Leaving the block lets running calls finish."""
    server = grpc.aio.server(options=_OPTIONS, maximum_concurrent_rpcs=_MAX_CALLS)
    handlers = {
        name: calls.handler(_SERVICE.methods_by_name[name], serve, settings)
        for name, serve in methods.items()
    }
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(_SERVICE.full_name, handlers)])
    status = health.aio.HealthServicer()
    await status.set(_SERVICE.full_name, health_pb2.HealthCheckResponse.SERVING)
    server.add_generic_rpc_handlers(standard.handlers(status, _SERVICE.full_name, settings))

    address = _bind(server, settings)
    await server.start()
    try:
        yield address
    finally:
        await status.enter_graceful_shutdown()
        await server.stop(settings.drain_seconds)


def _bind(server: grpc.aio.Server, settings: Settings) -> str:
    host = settings.host.strip("[]")
    address = f"[{host}]:{settings.grpc_port}" if ":" in host else f"{host}:{settings.grpc_port}"
    try:
        # gRPC would report a bad certificate only as a failure to bind.
        if tls_context(settings) and settings.tls_cert and settings.tls_key:
            pair = (settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())
            server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        else:
            server.add_insecure_port(address)
    except RuntimeError:
        raise StartupError(f"cannot listen on {address}: the port is in use") from None
    return address
