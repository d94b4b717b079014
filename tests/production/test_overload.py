import asyncio
import queue
import signal
from collections import Counter

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import chaja
from chaja.v1 import retrieval_pb2 as pb
from chaja.v1.retrieval_pb2_grpc import RetrievalStub
from embed_service.rpc import admission
from embed_service.settings import Settings
from tests.production.shop import POLICY, QUESTION, embedder
from tests.scripted_claude import eventually


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with embedder(tmp_path_factory.mktemp("small"), query_queue_tokens=200, bulk_queue_tokens=200) as service:
        service.wait_until_listening().client.upsert("policy", POLICY)
        yield service


async def test_a_flood_is_shed_and_the_service_recovers(service):
    async with chaja.AsyncClient(service.target) as client:
        searches = (client.search("policy", f"{number} {QUESTION * 3}") for number in range(300))
        outcomes = Counter(map(type, await asyncio.gather(*searches, return_exceptions=True)))
        assert outcomes.keys() == {chaja.SearchResult, chaja.ResourceExhausted}
        assert (await client.search("policy", QUESTION)).hits[0].id == "returns"
    assert service.metric("chaja_queued_tokens") == service.metric("chaja_rpcs_in_flight") == 0


def test_a_flood_that_never_reaches_the_model_is_shed_too(service):
    stub, request = RetrievalStub(service.channel), pb.SearchRequest(collection="policy", query=QUESTION)
    stub.Search(request)
    # Paused, the service is slower than its callers on any machine.
    service.process.send_signal(signal.SIGSTOP)
    calls = [stub.Search.future(request) for _ in range(3_000)]
    service.process.send_signal(signal.SIGCONT)
    assert {call.code().name for call in calls} == {"OK", "RESOURCE_EXHAUSTED"}
    assert stub.Search(request).hits


def test_health_watchers_do_not_count_as_load(service):
    stub = health_pb2_grpc.HealthStub(service.channel)
    watchers = [
        stub.Watch(health_pb2.HealthCheckRequest()) for _ in range(admission.READS + admission.WRITES + 1)
    ]
    for watcher in watchers:
        next(watcher)
    assert all(service.client.search("policy", QUESTION).hits for _ in range(100))
    for watcher in watchers:
        watcher.cancel()


async def test_full_bulk_work_refuses_more_of_it_but_no_search(service):
    async with chaja.AsyncClient(service.target) as client:
        bulk = asyncio.create_task(client.embed([f"{n} {QUESTION * 40}" for n in range(500)], "passage"))
        await asyncio.to_thread(eventually, lambda: service.metric("chaja_queued_tokens", lane="bulk"))
        with pytest.raises(chaja.ResourceExhausted, match="bulk queue is full"):
            await client.upsert("refused", POLICY)
        assert (await client.search("policy", "my deposit")).hits[0].id == "deposits"
        bulk.cancel()
        await asyncio.wait([bulk])
    eventually(lambda: not service.metric("chaja_queued_tokens"))
    assert service.metric("chaja_model_tokens_total", lane="bulk") < 500 * 400 / 2


async def test_one_writer_of_long_documents_leaves_room_in_the_queue(service):
    documents = [chaja.Document(str(number), f"{number} {QUESTION * 40}") for number in range(256)]
    async with chaja.AsyncClient(service.target) as client:
        writing = asyncio.create_task(client.upsert("long", documents))
        await asyncio.to_thread(eventually, lambda: service.metric("chaja_queued_tokens", lane="bulk"))
        queued = max(service.metric("chaja_queued_tokens", lane="bulk") for _ in range(20))
        writing.cancel()
        await asyncio.wait([writing])
    assert queued < Settings().bulk_queue_tokens / 4
    eventually(lambda: not service.metric("chaja_queued_tokens"))


def test_stalled_writers_shut_out_neither_readers_nor_health_checks(service):
    stalled, stub = queue.SimpleQueue(), RetrievalStub(service.channel)
    calls = [stub.ReplaceSource.future(iter(stalled.get, None)) for _ in range(admission.WRITES)]
    eventually(lambda: service.metric("chaja_rpcs_in_flight", kind="write") == len(calls))
    assert stub.Search(pb.SearchRequest(collection="policy", query=QUESTION)).hits
    assert health_pb2_grpc.HealthStub(service.channel).Check(health_pb2.HealthCheckRequest()).status == 1
    for call in calls:
        call.cancel()
        stalled.put(None)
    eventually(lambda: not service.metric("chaja_rpcs_in_flight"))
    assert service.client.delete("policy", ["unknown"]) == 0
