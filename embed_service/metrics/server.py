"""The metrics over HTTP, behind the same key and TLS as gRPC."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import MetricsHandler

from embed_service.settings import Settings
from service_kit.access import Access, access_of
from service_kit.tls import tls_context

log = logging.getLogger(__name__)


@contextmanager
def serving_metrics(port: int, settings: Settings) -> Iterator[None]:
    class Handler(MetricsHandler):
        timeout = min(10, settings.idle_seconds)

        def handle(self) -> None:
            # `timeout` bounds each read, but not a request that arrives a byte at a time.
            deadline = threading.Timer(self.timeout, self._hang_up)
            deadline.daemon = True
            deadline.start()
            try:
                super().handle()
            finally:
                deadline.cancel()

        def _hang_up(self) -> None:
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)

        def do_GET(self) -> None:
            if access_of(self.headers.get("Authorization", ""), settings) is Access.FULL:
                super().do_GET()
            else:
                self.send_error(HTTPStatus.UNAUTHORIZED, "metrics need the backend key")

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET

        def handle_error(self, *_: object) -> None:
            log.debug("a request for metrics failed", exc_info=True)

    with Server((settings.host.strip("[]"), port), Handler) as server:
        if tls := tls_context(settings):
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
