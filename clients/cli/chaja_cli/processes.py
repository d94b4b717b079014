"""Runs the services as child processes that start, stop and fail together."""

import errno
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from types import FrameType
from typing import NoReturn, Self

from chaja_cli.errors import CommandError

_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_POLL_SECONDS = 0.03
# Its input closes when this process ends, even by SIGKILL. It then stops the service's process group.
_GUARD = 'read _; kill -s TERM -- "-$0"'


class Stopped(BaseException):
    """A signal asked this process to stop."""


class ServiceExited(CommandError):
    def __init__(self, module: str, status: int) -> None:
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        super().__init__(f"{module} {how}", status if status > 0 else 1)


class _Child:
    def __init__(self, module: str, environment: Mapping[str, str]) -> None:
        self.module = module
        # -P: a folder named like the module in the working directory must not take its place.
        # A session of its own keeps the terminal's Ctrl-C from it, so that the services stop in order.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            start_new_session=True,
        )
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, str(self.process.pid)], stdin=subprocess.PIPE, start_new_session=True
        )

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()
        self.kill()  # Whatever it started and left behind.
        self._guard.kill()
        self._guard.communicate()


class Services:
    """A signal raises Stopped in the main thread. A second one kills services that are still draining."""

    def __init__(self) -> None:
        self._children: list[_Child] = []
        self._stopping = False

    def __enter__(self) -> Self:
        self._handlers = {
            number: signal.signal(number, self._on_signal)
            for number in _SIGNALS
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN  # nohup
        }
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        # The orchestrator first: the turns that it finishes still need the embedding service.
        for child in reversed(self._children):
            child.stop()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if not self._stopping:
            self._stopping = True
            raise Stopped
        for child in self._children:
            child.kill()

    def start(self, module: str, environment: Mapping[str, str], host: str, port: int) -> None:
        """Returns once the service listens, which it does only when it is ready."""
        self._children.append(_Child(module, environment))
        while True:
            self._check()
            with suppress(OSError), socket.create_connection((host, port), timeout=1):
                return
            time.sleep(_POLL_SECONDS)

    def watch(self) -> NoReturn:
        while True:
            self._check()
            time.sleep(0.2)

    def _check(self) -> None:
        for child in self._children:
            if (status := child.process.poll()) is not None:
                child.stop()
                self._children.remove(child)
                raise ServiceExited(child.module, status)


def is_taken(host: str, port: int) -> bool:
    """Any other reason not to bind is left for the service to explain."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        return getattr(error, "errno", None) == errno.EADDRINUSE
    return False


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
