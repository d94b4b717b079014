"""Deadlines, retries and keys, over real sockets."""

import asyncio
import math
import socket
from contextlib import asynccontextmanager, closing, suppress

import pytest

import chaja
from tests.services import free_port, running_embed_service

KEY = "backend-key-for-the-sdk"


@asynccontextmanager
async def relay(port, cut_after=math.inf):
    """Forwards to a port, and cuts its first connection once the client has sent `cut_after` bytes."""
    sent = []

    async def forward(reader, writer, connection=None):
        with closing(writer), suppress(ConnectionError):
            while data := await reader.read(65536):
                if connection is not None:
                    sent[connection] += len(data)
                if connection == 0 and sent[0] > cut_after:
                    return
                writer.write(data)

    async def accept(client_reader, client_writer):
        with suppress(asyncio.CancelledError):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            sent.append(0)
            await asyncio.gather(
                forward(client_reader, writer, len(sent) - 1), forward(reader, client_writer)
            )

    with closing(await asyncio.start_server(accept, "127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", sent


async def test_a_silent_server_meets_the_deadline(connect):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        sdk = await connect(f"127.0.0.1:{silent.getsockname()[1]}", timeout=0.1)
        with pytest.raises(chaja.DeadlineExceeded):
            await sdk.get_model()
        with pytest.raises(chaja.DeadlineExceeded):
            await sdk.with_options(timeout=0.1).delete("c", ["1"])


async def test_a_large_call_is_sent_again_when_its_connection_breaks(connect, embed_service, collection):
    documents = [chaja.Document(str(number), "사과", metadata={"a": "a" * 15_000}) for number in range(40)]
    async with relay(embed_service.port, cut_after=500_000) as (target, sent):
        sdk = await connect(target)
        assert (await sdk.replace_source(collection, "s", documents)).added == 40
        assert len(sent) == 2


async def test_calls_are_spread_over_the_addresses_that_answer(connect, embed_service):
    async with relay(embed_service.port) as (one, to_one), relay(embed_service.port) as (two, to_two):
        sdk = await connect(f"127.0.0.1:{free_port()}, {one}, {two}")
        for _ in range(30):
            await sdk.embed(["a" * 2000], "query")
        assert min(sum(to_one), sum(to_two)) > 2000


def test_a_key_that_cannot_be_a_header_is_refused_unquoted():
    with pytest.raises(chaja.InvalidRequest, match=r"^api_key must be printable ASCII$"):
        chaja.Client(api_key="secret\n")


async def test_both_clients_work_again_as_soon_as_a_killed_service_is_back(tmp_path):
    port = free_port()
    target = f"127.0.0.1:{port}"
    with chaja.Client(target, api_key=KEY) as blocking, chaja.Client(target, api_key="wrong") as stranger:
        async with chaja.AsyncClient(target, api_key=KEY) as awaitable:
            with running_embed_service(tmp_path, port, api_key=KEY) as service:
                blocking.upsert("kept", [chaja.Document("1", "사과")])
                before = await awaitable.get_collection("kept")
                with pytest.raises(chaja.AccessDenied):
                    stranger.get_collection("kept")
                service.kill()
            with pytest.raises(chaja.Unavailable):
                blocking.get_collection("kept")
            with pytest.raises(chaja.Unavailable):
                await awaitable.get_collection("kept")
            with running_embed_service(tmp_path, port, api_key=KEY):
                assert blocking.get_collection("kept") == before
                assert await awaitable.get_collection("kept") == before
