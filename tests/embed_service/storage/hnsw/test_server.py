"""A Chroma server as the index, behind a proxy that wants a token and has distributed Chroma's limits."""

import asyncio
import json
import signal
import socket
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import chromadb
import httpx
import numpy as np
import pytest

from embed_service.keys import text_key
from embed_service.storage.hnsw import server as server_module
from service_kit.errors import StartupError
from tests.chroma import chroma_server
from tests.embed_service.storage.stores import (
    delete,
    indexed,
    nearest_ids,
    opened,
    record,
    until,
    upsert,
    while_true,
    work_done,
)

TOKEN = "open-sesame"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    state = SimpleNamespace(refused=[], running=0, most_running=0, outage=None)
    lock = threading.Lock()

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            fields = json.loads(body or "{}")
            if state.outage:
                return state.outage(self)
            if self.headers["X-Chroma-Token"] != TOKEN:
                return self.send_error(401)
            if max(len(fields.get("ids") or ()), fields.get("n_results", 0)) > 300:
                state.refused.append(self.path)
                return self.send_error(422)
            with lock:
                state.running += 1
                state.most_running = max(state.most_running, state.running)
            try:
                reply = upstream.request(self.command, self.path, content=body)
            finally:
                with lock:
                    state.running -= 1
            self.send_response(reply.status_code)
            self.end_headers()
            return self.wfile.write(reply.content)

        do_GET = do_POST = do_PUT = do_DELETE = forward

        def log_message(self, *_):
            pass

    with (
        chroma_server(tmp_path_factory.mktemp("chroma")) as (state.process, url),
        httpx.Client(base_url=url, headers={"Content-Type": "application/json"}, trust_env=False) as upstream,
        ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy,
    ):
        upstream.post("/api/v2/tenants", json={"name": "shop"}).raise_for_status()
        upstream.post("/api/v2/tenants/shop/databases", json={"name": "search"}).raise_for_status()
        state.client = chromadb.HttpClient("127.0.0.1", httpx.URL(url).port, tenant="shop", database="search")
        state.options = {
            "chroma_url": f"http://127.0.0.1:{proxy.server_port}",
            "chroma_token": TOKEN,
            "chroma_tenant": "shop",
            "chroma_database": "search",
            "scan_limit": 0,
        }
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield state
        proxy.shutdown()


async def answered(store, query):
    async for _ in while_true(lambda: True):
        if ids := await nearest_ids(store, "c", query):
            break
    return ids


async def test_it_serves_within_the_limits_and_outlasts_a_freeze_and_a_loss(tmp_path, embedder, server):
    [query] = await embedder.embed(["a parrot"], "query")
    async with opened(tmp_path, embedder, **server.options) as store:
        lots = [record(n, f"Lot {n}", [f"item {n}", f"thing {n}"]) for n in range(320)]
        await upsert(store, "c", [*lots, record("parrot", "A parrot"), record("parrots", "Two parrots")])
        await indexed(store, "c")
        assert sum(each.count() for each in server.client.list_collections()) == 3 * 320 + 2
        searches = (nearest_ids(store, "c", query, count=1_000) for _ in range(20))
        assert all(set(ids[:2]) == {"parrot", "parrots"} for ids in await asyncio.gather(*searches))
        assert server.most_running <= 5
        assert not server.refused

        server.process.send_signal(signal.SIGSTOP)
        try:
            assert await nearest_ids(store, "c", query) is None
            # Neither these nor later searches wait for the server.
            async with asyncio.timeout(server_module.TIMEOUT_SECONDS / 2):
                await delete(store, "c", ["parrots"])
                await upsert(store, "c", [record("bird", "A talking bird")])
                assert [await nearest_ids(store, "c", query) for _ in range(20)] == [None] * 20
        finally:
            server.process.send_signal(signal.SIGCONT)
        assert (await answered(store, query))[:2] == ["parrot", "bird"]
        await indexed(store, "c")

        before = work_done()
        for each in server.client.list_collections():
            server.client.delete_collection(each.name)
        assert (await answered(store, query))[:2] == ["parrot", "bird"]
        assert (work_done() == before).all()
    async with opened(tmp_path, embedder, **server.options) as store:
        assert not store.views()["c"].snapshot.holds_vectors
        await store.drop("c")
        await until(lambda: not server.client.list_collections())


OUTAGES = {"hangs up": lambda _: None, "bad gateway": lambda proxy: proxy.send_error(502)}


@pytest.mark.parametrize("outage", OUTAGES)
async def test_a_start_does_not_need_the_server(tmp_path, embedder, server, monkeypatch, outage):
    [query] = await embedder.embed(["a parrot"], "query")
    monkeypatch.setattr(server, "outage", OUTAGES[outage])
    async with opened(tmp_path, embedder, **server.options) as store:
        await upsert(store, "c", [record("parrot", "A parrot"), record("lamp", "A lamp")])
        assert await nearest_ids(store, "c", query) == ["parrot", "lamp"]
        server.outage = None
        await indexed(store, "c")
        assert await nearest_ids(store, "c", query) == ["parrot", "lamp"]
        await store.drop("c")
        await until(lambda: not server.client.list_collections())


async def test_a_start_does_not_need_anything_on_the_servers_port(tmp_path, embedder):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        async with opened(tmp_path, embedder, chroma_url=url) as store:
            await upsert(store, "c", [record("parrot", "A parrot")])
            assert len(store.views()["c"].snapshot) == 1


async def test_no_index_is_left_behind_by_a_change_of_settings_or_half_a_drop(tmp_path, embedder, server):
    def names():
        return {each.name for each in server.client.list_collections()}

    [query] = await embedder.embed(["a parrot"], "query")
    async with opened(tmp_path, embedder, scan_limit=0) as store:
        await upsert(store, "c", [record("parrot", "A parrot", ["a bird"])])
        await indexed(store, "c")
    async with opened(tmp_path, embedder, **server.options) as store:
        assert not (tmp_path / "catalog" / "chroma").exists()
        await indexed(store, "c")
    server.client.delete_collection(next(name for name in names() if name.endswith(".query")))
    async with opened(tmp_path, embedder, **server.options) as store:
        await indexed(store, "c")
        assert await nearest_ids(store, "c", query, phrasings=True) == ["parrot"]

    of_another_catalog = server.client.create_collection("chaja-0-0-0-1.passage").name
    # A generation's name can be a second ahead of the clock.
    await asyncio.sleep(1)
    async with opened(tmp_path, embedder, **server.options | {"scan_limit": 10}):
        await until(lambda: names() == {of_another_catalog})
    server.client.delete_collection(of_another_catalog)


async def test_the_vectors_that_the_first_release_left_there_are_taken_over(tmp_path, embedder, server):
    async with opened(tmp_path, embedder) as store:
        await upsert(store, "c", [record("a", "A parrot")])
    with closing(sqlite3.connect(tmp_path / "catalog" / "catalog.sqlite3")) as connection, connection:
        connection.execute("DELETE FROM vectors")
    name = f"chaja-{text_key('c').hex()}-{embedder.fingerprint}"
    vector = np.eye(1, embedder.dimensions, dtype=np.float32)
    server.client.create_collection(name, embedding_function=None).add([text_key("A parrot").hex()], vector)
    async with opened(tmp_path, embedder, **server.options | {"scan_limit": 10}) as store:
        assert (store.views()["c"].snapshot.document(0).vectors == vector).all()
    assert name not in [each.name for each in server.client.list_collections()]


@pytest.mark.parametrize("wrong", [{"chroma_token": "guess"}, {"chroma_database": "typo"}])
async def test_a_wrong_setting_stops_the_start(tmp_path, embedder, server, wrong):
    with pytest.raises(StartupError, match="CHAJA_CHROMA_URL"):
        async with opened(tmp_path, embedder, **server.options | wrong):
            pass
