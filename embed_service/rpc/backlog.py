"""Calls that wait inside gRPC.

gRPC hands over one call for each turn of the event loop. So when the loop itself is what is overloaded, the
gates stay nearly empty while a queue grows where no handler sees it.
"""

import json

from grpc._cython import cygrpc  # type: ignore[attr-defined]

# Counting takes as long as a small call.
_CALLS_A_COUNT = 64


class Backlog:
    def __init__(self, most_calls: int) -> None:
        self._most_calls = most_calls
        self._excess = self._until_count = 0
        # Streams that stay open by design, such as a balancer's health watch.
        self.watchers = 0

    def must_shed(self) -> bool:
        """Ask once for each call. Refusing is quick, which lets the queue run off."""
        if not self._until_count:
            self._until_count = _CALLS_A_COUNT
            self._excess = _open_calls() - self.watchers - self._most_calls
        self._until_count -= 1
        self._excess -= 1
        return self._excess >= 0


def _open_calls() -> int:
    # The public way to these counters is the channelz service, which is this call behind an RPC.
    [server] = json.loads(cygrpc.channelz_get_servers(0))["server"]
    started, *ended = (
        int(server["data"].get(f"calls{kind}", 0)) for kind in ("Started", "Succeeded", "Failed")
    )
    return started - sum(ended)
