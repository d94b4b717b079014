"""No caller can hold the others up: not by asking for much, nor by leaving, nor by going silent."""

import asyncio
import queue
import socket
import time
from contextlib import closing, contextmanager, suppress

import grpc
import psutil
import pytest

import chaja
from chaja.v1 import retrieval_pb2 as pb
from chaja.v1.retrieval_pb2_grpc import RetrievalStub
from embed_service.rpc import admission
from tests.production.shop import POLICY, QUESTION, embedder, orchestrator
from tests.scripted_claude import eventually

UNARY = ["/chaja.v1.Retrieval/Search", "/grpc.health.v1.Health/Check"]
STREAMS = [
    "/chaja.v1.Retrieval/ReplaceSource",
    "/grpc.health.v1.Health/Watch",
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with embedder(tmp_path_factory.mktemp("stalls")) as service:
        service.wait_until_listening().client.upsert("policy", POLICY)
        yield service


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with embedder(tmp_path_factory.mktemp("impatient"), idle_seconds=0.5) as service:
        yield service.wait_until_listening()


def long_items(name):
    return [chaja.Item(str(n), text=f"{name} {n} {QUESTION * 70}") for n in range(2_000)]


@contextmanager
def silent_calls(service, method, count):
    """Calls that are opened and then send nothing."""
    messages = queue.SimpleQueue()
    calls = [service.channel.stream_unary(method).future(iter(messages.get, None)) for _ in range(count)]
    try:
        yield calls
    finally:
        for call in calls:
            call.cancel()
            messages.put(None)


async def test_large_ranks_hold_up_no_search_and_end_with_their_callers(service):
    process = psutil.Process(service.process.pid)
    async with chaja.AsyncClient(service.target) as client:
        ranks = [asyncio.create_task(client.rank(QUESTION, long_items(name))) for name in "abcdefgh"]
        await asyncio.to_thread(eventually, lambda: service.metric("chaja_rpcs_in_flight") == len(ranks))
        # Long enough to need a thread.
        assert (await client.search("policy", QUESTION * 30)).hits[0].id == "returns"
        assert not service.metric("chaja_queued_tokens"), "the search waited until a Rank was split"
        for rank in ranks:
            rank.cancel()
        await asyncio.wait(ranks)
    eventually(lambda: not service.metric("chaja_rpcs_in_flight"))
    before = sum(process.cpu_times()[:2])
    await asyncio.sleep(1)
    assert sum(process.cpu_times()[:2]) - before < 0.2, "the work went on"


async def test_small_writes_are_served_during_a_large_rank(service):
    items = [chaja.Item(str(n), text=f"{n} {QUESTION * 20}") for n in range(2_000)]
    async with chaja.AsyncClient(service.target) as client:
        rank = asyncio.create_task(client.rank(QUESTION, items))
        await asyncio.to_thread(eventually, lambda: service.metric("chaja_queued_tokens", lane="bulk"))
        for number in range(10):
            await client.upsert("notes", [chaja.Document(str(number), f"Note {number}")])
        assert not rank.done()
        rank.cancel()
        await asyncio.wait([rank])


def test_idle_streams_give_way_to_writes(service):
    with silent_calls(service, STREAMS[0], admission.WRITES) as calls:
        eventually(lambda: service.metric("chaja_rpcs_in_flight", kind="write") == len(calls))

        def writes():
            with suppress(chaja.ResourceExhausted):
                return service.client.replace_source("file", "file", POLICY).added

        eventually(writes)
        eventually(lambda: [call.code().name for call in calls if call.done()] == ["DEADLINE_EXCEEDED"])


@pytest.mark.parametrize("method", UNARY)
def test_calls_that_never_send_their_message_are_no_load(service, method):
    with silent_calls(service, method, admission.READS + admission.WRITES + 1):
        search = pb.SearchRequest(collection="policy", query=QUESTION)
        assert all(RetrievalStub(service.channel).Search(search).hits for _ in range(100))


@pytest.mark.parametrize("method", UNARY + STREAMS)
def test_a_silent_call_is_ended(impatient, method):
    with silent_calls(impatient, method, 1) as [call]:
        assert call.exception(30).code() == grpc.StatusCode.DEADLINE_EXCEEDED


def test_a_stream_that_falls_silent_changes_nothing(impatient):
    messages = queue.SimpleQueue()
    messages.put(pb.ReplaceSourceRequest(collection="c", source="s", documents=[{"id": "a", "text": "a"}]))
    call = RetrievalStub(impatient.channel).ReplaceSource.future(iter(messages.get, None))
    assert call.exception(30).code() == grpc.StatusCode.DEADLINE_EXCEEDED
    messages.put(None)
    assert not impatient.client.list_collections()


def hangs_up_on_an_endless_header(port):
    with closing(socket.create_connection(("127.0.0.1", port))) as connection, suppress(ConnectionError):
        connection.sendall(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\nX-Slow: ")
        for _ in range(300):
            connection.sendall(b"a")
            time.sleep(0.1)
        return False
    return True


def test_a_half_sent_header_is_hung_up_on(impatient, tmp_path):
    with orchestrator(tmp_path, impatient.target, idle_seconds=0.5) as chat:
        assert hangs_up_on_an_endless_header(impatient.metrics_port)
        assert hangs_up_on_an_endless_header(chat.wait_until_listening().port)
