"""What both clients share: channel settings, deadlines and headers."""

import copy
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, Self, TypeVar

import grpc

from chaja import limits
from chaja.errors import InvalidRequest
from chaja.v1.retrieval_pb2_grpc import RetrievalStub

DEFAULT_TARGET = "127.0.0.1:50051"

Channel = TypeVar("Channel")
ChannelOptions = Sequence[tuple[str, Any]]

_SERVICE = "chaja.v1.Retrieval"
_RETRY = {
    "maxAttempts": 5,
    "initialBackoff": "0.05s",
    "maxBackoff": "1s",
    "backoffMultiplier": 2,
    "retryableStatusCodes": ["UNAVAILABLE"],
}
_SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [
        {"name": [{"service": _SERVICE}], "retryPolicy": _RETRY},
        # Not retried: if the first try succeeded, the second would fail with NotFound.
        {"name": [{"service": _SERVICE, "method": "DropCollection"}]},
    ],
}
_OPTIONS: ChannelOptions = [
    ("grpc.service_config", json.dumps(_SERVICE_CONFIG)),
    ("grpc.max_receive_message_length", -1),
    # By default, a call that has sent over 256 KiB is not retried.
    ("grpc.per_rpc_retry_buffer_size", limits.MESSAGE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 100),
    # Shorter than one call's retries, so that the first call after a restart finds the service.
    ("grpc.max_reconnect_backoff_ms", 400),
    # A restarted container may have a new address, and by default a name is looked up only every 30 s.
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # A machine that freezes or vanishes closes no connection, and would hold calls until their deadline.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 5_000),
    ("grpc.http2.ping_timeout_ms", 5_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A proxy variable meant for the web must not receive documents and keys.
    ("grpc.enable_http_proxy", 0),
]


class Connection(ABC, Generic[Channel]):
    def __init__(
        self,
        target: str = DEFAULT_TARGET,
        *,
        api_key: str | None = None,
        tls: bool = False,
        root_certificates: bytes | None = None,
        timeout: float = 60.0,
        write_timeout: float = 600.0,
    ) -> None:
        """Connects on first use.

        `target` is `host:port`, or several `ip:port` joined by commas; calls are spread over every address.
        `root_certificates` (PEM) turns TLS on and replaces the system's authorities.
        The timeouts are seconds for one RPC, retries included.
        """
        self._timeout = timeout
        self._write_timeout = write_timeout
        self._headers = {"authorization": _header("api_key", f"Bearer {api_key}")} if api_key else {}
        secure = tls or root_certificates is not None
        credentials = grpc.ssl_channel_credentials(root_certificates) if secure else None
        if "," in target and not target.startswith(("ipv4:", "ipv6:")):
            target = "ipv4:" + target.replace(" ", "")
        self._channel = self._open(target, credentials, _OPTIONS)
        channel: Any = self._channel
        self._stub = RetrievalStub(channel)

    @abstractmethod
    def _open(
        self, target: str, credentials: grpc.ChannelCredentials | None, options: ChannelOptions
    ) -> Channel: ...

    def with_options(self, *, timeout: float | None = None, request_id: str | None = None) -> Self:
        """A client on the same connection, with another deadline or an id for the service's log."""
        client = copy.copy(self)
        if timeout is not None:
            client._timeout = client._write_timeout = timeout
        if request_id is not None:
            client._headers = self._headers | {"x-request-id": _header("request_id", request_id)}
        return client

    def _send(self, rpc: str, request: Any) -> Any:
        timeout = self._write_timeout if rpc in limits.WRITE_RPCS else self._timeout
        return getattr(self._stub, rpc)(request, timeout=timeout, metadata=tuple(self._headers.items()))


def _header(name: str, value: str) -> str:
    if not (value.isascii() and value.isprintable()):
        raise InvalidRequest(f"{name} must be printable ASCII")
    return value
