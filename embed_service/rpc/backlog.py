"""Calls that wait inside gRPC.

gRPC hands over one call for each turn of the event loop. So when the loop itself is what is overloaded, the
gates stay nearly empty while a queue grows where no handler sees it.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from grpc_channelz.v1.channelz import ChannelzServicer
from grpc_channelz.v1.channelz_pb2 import GetServersRequest

# Reading gRPC's counters takes about as long as a small call, so it is done only this often.
_CALLS_PER_READING = 64


class Backlog:
    def __init__(self, max_calls: int) -> None:
        self._max_calls = max_calls
        self._excess = self._until_reading = 0
        self._set_aside = 0

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """For a call that is open but no load: a health watch, or one whose message has not come."""
        self._set_aside += 1
        try:
            yield
        finally:
            self._set_aside -= 1

    def must_shed(self) -> bool:
        """Whether to refuse this call; ask once per call. Refusing is quick, so it drains the queue."""
        if not self._until_reading:
            self._until_reading = _CALLS_PER_READING
            self._excess = _open_calls() - self._set_aside - self._max_calls
        self._until_reading -= 1
        self._excess -= 1
        return self._excess >= 0


def _open_calls() -> int:
    [server] = ChannelzServicer.GetServers(GetServersRequest(), context=None).server
    return int(server.data.calls_started - server.data.calls_succeeded - server.data.calls_failed)
