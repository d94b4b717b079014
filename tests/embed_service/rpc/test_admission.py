import asyncio

import pytest

from chaja import ResourceExhausted
from embed_service.rpc import admission


async def test_a_full_gate_refuses_a_call_unless_a_stream_has_long_been_idle(monkeypatch):
    monkeypatch.setattr(admission.backlog, "must_shed", lambda: False)
    gate = admission.Gate("test", max_calls=1, max_bytes=1)

    async def stream():
        with gate.admit(0):
            async with asyncio.timeout(None) as wait:
                with gate.idling(wait):
                    await asyncio.Event().wait()

    idle = asyncio.create_task(stream())
    await asyncio.sleep(0)
    with pytest.raises(ResourceExhausted, match="too many tests"):
        gate.admit(0)
    monkeypatch.setattr(admission, "_IDLE_SECONDS", 0)
    with gate.admit(0):
        with pytest.raises(ResourceExhausted):
            gate.admit(0)
        with pytest.raises(TimeoutError):
            await idle
    assert gate.calls == 0
