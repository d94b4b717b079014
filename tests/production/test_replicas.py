"""Two replicas of each service on one PostgreSQL database and one Chroma server. The tests run in order."""

import itertools
import signal
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import httpx
import psycopg
import pytest
import sqlalchemy as sa

import chaja
from chaja import Document
from tests.chroma import chroma_server
from tests.production.shop import POLICY, QUESTION, embedded_passages, embedder, filler, orchestrator
from tests.scripted_claude import eventually

# The policy is scanned, and the larger collections are indexed.
SCAN_LIMIT = 8


@pytest.fixture(scope="module")
def cluster(database_url, tmp_path_factory):
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("cluster")
        chroma, chroma_url = stack.enter_context(chroma_server(folder))

        def start_embedder(name, listening_port=None):
            shared = {"database_url": database_url, "chroma_url": chroma_url, "scan_limit": SCAN_LIMIT}
            return stack.enter_context(embedder(folder / name, listening_port, **shared))

        embedders = [start_embedder(name) for name in "ab"]
        target = ",".join(each.target for each in embedders)
        chats = [
            stack.enter_context(orchestrator(folder / name, target, database_url=database_url))
            for name in "ab"
        ]
        for service in embedders + chats:
            service.wait_until_listening()
        client = stack.enter_context(chaja.Client(target))
        client.upsert("policy", POLICY)
        yield SimpleNamespace(
            embedders=embedders, chats=chats, client=client, chroma=chroma, start_embedder=start_embedder
        )


def held(service, collection):
    """What its searches see."""
    return {
        hit.id: hit.text for hit in service.client.search(collection, "lot", top_k=1_000, mode="vector").hits
    }


def test_calls_are_spread_and_each_passage_is_embedded_once(cluster):
    for _ in range(20):
        cluster.client.search("policy", QUESTION)
    assert all(each.metric("chaja_rpc_seconds_count", rpc="Search") >= 5 for each in cluster.embedders)
    assert sum(map(embedded_passages, cluster.embedders)) == len(POLICY)


def test_a_change_shows_everywhere_within_a_second_even_in_cached_answers(cluster):
    def quoted():
        replies = [chat.ask("shop", QUESTION) for chat in cluster.chats for _ in cluster.embedders]
        return {
            source["quote"] for reply in replies for source in reply["sources"] if source["id"] == "returns"
        }

    assert quoted() == {POLICY[0].text}
    assert all(chat.ask("shop", QUESTION)["cached"] for chat in cluster.chats)
    changed = Document("returns", "The seller pays for shipping when a parcel is returned.")
    cluster.embedders[0].client.upsert("policy", [changed])
    time.sleep(1)
    assert quoted() == {changed.text}
    cluster.embedders[1].client.delete("policy", ["returns"])
    time.sleep(1)
    assert quoted() == set()
    cluster.client.upsert("policy", POLICY)


def test_a_collection_that_is_dropped_and_made_again_keeps_nothing(cluster):
    first, second = cluster.embedders
    first.client.upsert("reborn", filler(2))
    assert held(second, "reborn").keys() == {"lot-0", "lot-1"}
    first.client.drop_collection("reborn")
    first.client.upsert("reborn", filler(1, start=2))
    eventually(lambda: held(second, "reborn").keys() == {"lot-2"})
    second.client.drop_collection("reborn")
    eventually(lambda: [each.name for each in first.client.list_collections()] == ["policy"])


def test_writers_that_race_through_both_replicas_leave_them_alike(cluster):
    def write(number):
        client = cluster.embedders[number % 2].client
        client.upsert("raced", [Document(str(number % 5), f"Lot {number}")])
        client.delete("raced", [str(number % 7)])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(40)))
    stored = {each.id: each.text for each in cluster.client.list_documents("raced").documents}
    eventually(lambda: all(held(each, "raced") == stored for each in cluster.embedders))


def test_edits_through_both_replicas_lose_no_update_and_share_no_claim(cluster):
    cluster.client.upsert("edited", filler(6))

    def edit(number):
        client = cluster.embedders[number % 2].client
        client.update_metadata("edited", {"lot-0": {f"key{number}": number}})
        client.pin_phrasings("edited", "lot-0", add=[f"pin {number}"])
        claims = client.claim_unphrased("edited", 1).claims
        client.write_phrasings("edited", [(claim, ["a thing"]) for claim in claims])
        return [claim.document.id for claim in claims]

    with ThreadPoolExecutor(8) as pool:
        claimed = sorted(itertools.chain(*pool.map(edit, range(16))))
    assert claimed == [each.id for each in filler(6)]
    [document] = cluster.client.get_documents("edited", ["lot-0"])
    assert (len(document.metadata), len(document.pinned_phrasings)) == (16, 16)
    assert list(document.written_phrasings) == ["a thing"]


def test_an_upsert_that_races_a_drop_succeeds(cluster):
    writer, dropper = (each.client for each in cluster.embedders)
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [writer.upsert("doomed", filler(1, start=n)) for n in range(30)])
        drops = 0
        while not writing.done():
            with suppress(chaja.NotFound):
                dropper.drop_collection("doomed")
                drops += 1
    assert len(writing.result()) == 30
    assert drops


def test_killing_one_of_each_under_load_fails_no_read_and_loses_no_write(cluster):
    (doomed, survivor), (doomed_chat, other_chat) = cluster.embedders, cluster.chats
    stop, written, said = threading.Event(), [], []

    def search(number):
        assert cluster.client.search("policy", f"{QUESTION} {number}").hits[0].id == "returns"

    def ask(number):
        assert other_chat.ask("shop", f"{QUESTION} {number}")["reason"] == "quoted"

    def write(number):
        cluster.client.upsert("lots", documents := filler(2, start=2 * number))
        written.extend(documents)

    def converse(number):
        turn = ("shop", "c", "u", message := f"{QUESTION} {number}")
        try:
            reply = cluster.chats[number % 2].send(*turn, key=str(number))
        except httpx.TransportError:
            reply = other_chat.send(*turn, key=str(number))
        assert reply["reason"] == "quoted"
        said.append(message)

    def repeat(call):
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            call(number)

    def wait_for_more_writes():
        documents, messages = len(written) + 20, len(said) + 10
        eventually(
            lambda: any(map(Future.done, load)) or (len(written) > documents and len(said) > messages), 60
        )

    with ThreadPoolExecutor(6) as pool:
        load = [pool.submit(repeat, call) for call in (search, search, ask, write, converse)]
        try:
            wait_for_more_writes()
            doomed.kill()
            doomed_chat.kill()
            wait_for_more_writes()
            cluster.embedders[0] = cluster.start_embedder("a", doomed.port).wait_until_listening()
            wait_for_more_writes()
        finally:
            stop.set()
    for each in load:
        each.result()

    assert [each["content"] for each in other_chat.conversation("shop", "c", "u")["messages"][::2]] == said
    assert survivor.client.get_documents("lots", [each.id for each in written]) == written
    eventually(
        lambda: all(
            each.client.get_collection("lots").documents == len(written) for each in cluster.embedders
        )
    )


def test_searches_outlast_the_database_and_writes_resume_with_it(cluster, postgres_server, database_url):
    name = sa.make_url(database_url).database
    with psycopg.connect(postgres_server, autocommit=True) as server:
        server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        try:
            server.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name]
            )
            with pytest.raises(chaja.Unavailable, match="database cannot be reached"):
                cluster.client.delete("policy", ["returns"])
            assert all("returns" in held(each, "policy") for each in cluster.embedders)
        finally:
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert cluster.client.delete("policy", ["returns"]) == 1
    eventually(lambda: not any("returns" in held(each, "policy") for each in cluster.embedders))


def test_a_frozen_chroma_server_delays_no_write_and_searches_say_so(cluster):
    first, second = cluster.embedders

    def search(service):
        return service.client.search("frozen", "lot 3")

    first.client.upsert("frozen", filler(SCAN_LIMIT + 2))
    eventually(lambda: all("frozen: Chroma's index answers" in each.log for each in cluster.embedders))
    assert not search(second).keywords_only
    cluster.chroma.send_signal(signal.SIGSTOP)
    first.client.upsert("frozen", filler(1, start=100))
    first.client.delete("frozen", ["lot-3"])
    # Well under the time after which a call to Chroma is given up.
    eventually(lambda: "lot-3" not in [hit.id for hit in search(second).hits], 5)
    assert eventually(lambda: search(second).keywords_only and search(second).hits)
    cluster.chroma.send_signal(signal.SIGCONT)
    eventually(lambda: not search(second).keywords_only)


def test_a_lost_chroma_server_fails_no_call(cluster):
    cluster.chroma.kill()
    cluster.client.upsert("frozen", [Document("pets", "A lot of animals cannot be traded.")])
    eventually(lambda: all("pets" in held(each, "frozen") for each in cluster.embedders))
    eventually(lambda: all(each.metric("chaja_chroma_failures_total") for each in cluster.embedders))
