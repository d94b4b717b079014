"""The document RPCs, on the wire where the SDK would hide the case."""

import asyncio
import queue
import socket
import struct
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chaja
from chaja import Document, limits
from chaja.v1 import retrieval_pb2 as pb
from chaja.v1.retrieval_pb2_grpc import RetrievalStub
from tests.scripted_claude import eventually

APPLE, PEAR = Document("a", "사과", source="fruit"), Document("b", "배", source="fruit")


@pytest.fixture(scope="module")
def stub(embed_service):
    return RetrievalStub(embed_service.channel)


def stored(client, collection):
    return client.list_documents(collection, page_size=limits.BATCH_DOCUMENTS).documents


def test_an_upsert_replaces_the_whole_document(client, collection):
    client.upsert(collection, [Document("a", "법인카드 발급", "총무", {"dept": "총무", "floor": 3}, "old")])
    client.upsert(collection, [new := Document("a", "연차 신청", metadata={"floor": 4}, source="new")])
    assert stored(client, collection) == [new]
    assert not client.search(collection, "연차", where={"dept": "총무"}).hits
    assert not client.search(collection, "법인카드", mode="keyword").hits


def test_the_revision_moves_only_with_a_change_and_never_repeats(client, collection):
    first = client.upsert(collection, [APPLE])
    assert client.upsert(collection, [APPLE]) == first
    assert client.delete(collection, ["unknown"]) == 0
    assert client.search(collection, "사과").revision == first
    second = client.upsert(collection, [PEAR])
    client.drop_collection(collection)
    assert len({first, second, client.upsert(collection, [APPLE])}) == 3


def test_a_source_is_replaced_whole_and_others_are_left(client, collection):
    client.upsert(collection, [other := Document("z", "당근", source="vegetables")])
    client.replace_source(collection, "fruit", [APPLE, PEAR], settings="one")
    after = [Document("a", "풋사과", source="fruit"), Document("c", "감", source="fruit")]
    changes = client.replace_source(collection, "fruit", after)
    assert (changes.added, changes.changed, changes.removed) == (1, 1, 1)
    assert stored(client, collection) == [*after, other]
    assert client.list_documents(collection, source="fruit").documents == after
    assert client.list_sources(collection)[0] == chaja.Source("fruit", 2, "one")
    with pytest.raises(chaja.InvalidRequest, match="belongs to another source, 'vegetables'"):
        client.replace_source(collection, "fruit", [Document("z", "귤")])
    assert client.replace_source(collection, "fruit", [], settings="").removed == 2
    assert client.list_sources(collection) == [chaja.Source("vegetables", 1, "")]


def test_unchanged_text_is_not_embedded_again(embed_service, client, collection):
    client.upsert(collection, [APPLE])
    before = embed_service.metric("chaja_model_tokens_total")
    client.upsert(collection, [Document("a", APPLE.text, metadata={"sold": True}), Document("b", APPLE.text)])
    client.delete(collection, ["a"])
    client.upsert(collection, [Document("c", APPLE.text)])
    assert embed_service.metric("chaja_model_tokens_total") == before


def test_a_decomposed_name_is_the_same_collection(client, collection):
    client.upsert(unicodedata.normalize("NFD", f"규정 {collection}"), [APPLE])
    assert stored(client, f"규정 {collection}") == [APPLE]


def test_a_page_of_large_documents_fits_a_client_with_default_limits(client, stub, collection):
    padding = {"padding": "x" * 16_000}
    client.upsert(collection, [Document(f"{n:03}", "사과", metadata=padding) for n in range(300)])
    first = stub.ListDocuments(pb.ListDocumentsRequest(collection=collection, page_size=300))
    rest = client.list_documents(collection, page_size=300, page_token=first.next_page_token)
    assert [each.id for each in [*first.documents, *rest.documents]] == [f"{n:03}" for n in range(300)]


def test_writers_at_once_leave_searches_and_the_catalog_in_step(client, collection):
    def write(number):
        client.upsert(collection, [Document(str(number % 7), f"사과 {number}")])
        client.delete(collection, [str(number % 11)])

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, range(48)))
    hits = client.search(collection, "사과").hits
    assert {hit.id: hit.text for hit in hits} == {each.id: each.text for each in stored(client, collection)}


odd_text = st.text(max_size=12) | st.sampled_from(["a\0b", "'; DROP TABLE documents; --", "\ufeff회의👩‍💻"])
odd_id = odd_text.filter(lambda text: text and "\0" not in text)


@settings(max_examples=25)
@given(odd_id, odd_text, odd_text.filter(str.strip), st.dictionaries(odd_text, odd_text, max_size=2))
def test_any_text_comes_back_as_it_went_in(client, id, title, text, metadata):
    client.upsert("odd-text", [document := Document(id, text, title, metadata, id)])
    assert client.get_documents("odd-text", [id]) == [document]


@pytest.mark.parametrize("remove", ["delete", "upsert", "replace_source", "drop_collection"])
def test_removed_text_is_in_no_file(embed_service, client, collection, remove):
    secret = f"비밀-{remove}"
    # Long enough to spill over several pages.
    text = f"{secret}{' ' * 3000}" * 5
    client.upsert(collection, [Document(f"id-{secret}", text, secret, {secret: secret}, "fruit"), APPLE])

    def copies():
        files = [path for path in embed_service.data_dir.rglob("*") if path.is_file()]
        return sum(path.read_bytes().count(secret.encode()) - kept_ids(path) for path in files)

    def kept_ids(path):
        return path.read_bytes().count(f"id-{secret}".encode()) if remove == "upsert" else 0

    assert copies()
    arguments = {
        "delete": [[f"id-{secret}"]],
        "upsert": [[Document(f"id-{secret}", "배")]],
        "replace_source": ["fruit", [APPLE]],
        "drop_collection": [],
    }
    getattr(client, remove)(collection, *arguments[remove])
    assert not copies()


def opening(collection, **fields):
    half = [pb.Document(id="a", text="풋사과")]
    return pb.ReplaceSourceRequest(
        **{"collection": collection, "source": "fruit", "documents": half} | fields
    )


@pytest.fixture
def untouched_source(embed_service, client, collection):
    """Gives a wait for the service to be holding one write, and checks afterwards that it stored nothing."""

    def wait_for(writes):
        eventually(lambda: embed_service.metric("chaja_rpcs_in_flight", kind="write") == writes)

    client.replace_source(collection, "fruit", [APPLE, PEAR])
    yield lambda: wait_for(1)
    wait_for(0)
    # A write takes its turn behind any commit that is still running.
    client.delete(collection, ["unknown"])
    assert stored(client, collection) == [APPLE, PEAR]


@pytest.mark.parametrize("ending", ["cancelled", "deadline"])
def test_a_stream_that_is_given_up_commits_nothing(stub, collection, untouched_source, ending):
    messages = queue.SimpleQueue()
    messages.put(opening(collection))
    call = stub.ReplaceSource.future(iter(messages.get, None), timeout=0.5 if ending == "deadline" else 60)
    if ending == "cancelled":
        untouched_source()
        assert call.cancel()
    else:
        assert call.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    messages.put(None)


def test_a_stream_whose_sender_fails_at_once_commits_nothing(stub, collection, untouched_source):
    def messages():
        yield opening(collection)
        raise OSError("the file could not be read")

    for _ in range(30):
        with pytest.raises(grpc.RpcError):
            stub.ReplaceSource(messages())


@pytest.mark.parametrize("reset", [False, True])
async def test_a_stream_whose_connection_breaks_commits_nothing(
    embed_service, collection, untouched_source, reset
):
    loop = asyncio.get_running_loop()

    async def forward(source, sink):
        while data := await loop.sock_recv(source, 65536):
            await loop.sock_sendall(sink, data)

    with socket.create_server(("127.0.0.1", 0)) as relay:
        relay.setblocking(False)
        target = f"127.0.0.1:{relay.getsockname()[1]}"
        async with grpc.aio.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
            call = RetrievalStub(channel).ReplaceSource()
            near, _ = await loop.sock_accept(relay)
            with near, socket.create_connection(("127.0.0.1", embed_service.port)) as far:
                far.setblocking(False)
                far.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
                both_ways = asyncio.gather(forward(near, far), forward(far, near))
                await call.write(opening(collection))
                await asyncio.to_thread(untouched_source)
                both_ways.cancel()
                await asyncio.wait([both_ways])
            assert await call.code() == grpc.StatusCode.UNAVAILABLE


@pytest.mark.parametrize(
    ("second", "status", "cause"),
    [
        ({"documents": [pb.Document(id="a", text="또")]}, "INVALID_ARGUMENT", "duplicate id: 'a'"),
        ({"documents": [pb.Document(id="c")]}, "INVALID_ARGUMENT", "'c' is empty"),
        ({"documents": [pb.Document(id="c", text="감", source="x")]}, "INVALID_ARGUMENT", "another source"),
        ({"source": "other"}, "INVALID_ARGUMENT", "source is set by the stream's first message"),
        ({"settings": ""}, "INVALID_ARGUMENT", "settings is set by the stream's first message"),
        ({"dry_run": True}, "INVALID_ARGUMENT", "dry_run is set by the stream's first message"),
        ({"settings": "x" * (limits.MESSAGE_BYTES + 1)}, "RESOURCE_EXHAUSTED", str(limits.MESSAGE_BYTES)),
    ],
)
def test_a_bad_later_message_commits_nothing(stub, collection, untouched_source, second, status, cause):
    with pytest.raises(grpc.RpcError) as refusal:
        stub.ReplaceSource(iter([opening(collection), pb.ReplaceSourceRequest(**second)]))
    assert refusal.value.code().name == status
    assert cause in refusal.value.details()
