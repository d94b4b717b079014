import inspect
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chaja
from chaja import Document, Item, limits
from chaja.structs import from_struct, to_struct

BICYCLE = Document("a", "거의 새것인 접이식 자전거", "자전거", {"price": 90000, "tags": ["운동"]}, "shop.csv")
KETTLE = Document("b", "물이 빨리 끓어요", "전기 주전자", {"price": 8000.5}, "shop.csv")


def test_both_clients_have_the_same_methods():
    assert {name for name in dir(chaja.Client) if name[0] != "_"} == {
        name for name in dir(chaja.AsyncClient) if name[0] != "_"
    }


@pytest.mark.parametrize("name", [name for name in vars(chaja.Client) if name[0] != "_"])
def test_both_clients_show_the_same_real_signature(name):
    blocking, awaitable = getattr(chaja.Client, name), getattr(chaja.AsyncClient, name)
    signature = inspect.signature(blocking)
    assert signature == inspect.signature(awaitable)
    assert all(
        each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in signature.parameters.values()
    )
    assert blocking.__doc__ == awaitable.__doc__
    assert inspect.iscoroutinefunction(awaitable)


async def test_documents_are_written_found_read_and_removed(sdk, collection):
    revision = await sdk.upsert(collection, [BICYCLE, KETTLE])
    assert await sdk.get_collection(collection) == chaja.Collection(collection, 2, revision)
    assert await sdk.get_documents(collection, ["b", "unknown", "a"]) == [KETTLE, BICYCLE]

    best = (await sdk.search(collection, "자전거", mode="keyword")).hits[0]
    assert (best.id, best.metadata, best.source) == ("a", BICYCLE.metadata, "shop.csv")
    assert best.signals.keyword > 0
    assert best.signals.rerank is None
    cheap = await sdk.search(collection, "자전거", where={"price": {"$lt": 10000}})
    assert [hit.id for hit in cheap.hits] == ["b"]

    first = await sdk.list_documents(collection, page_size=1)
    last = await sdk.list_documents(collection, page_token=first.next_page_token)
    assert (first.documents, last.documents, last.next_page_token) == ([BICYCLE], [KETTLE], "")

    assert await sdk.delete(collection, ["a", "unknown"]) == 1
    await sdk.drop_collection(collection)
    assert collection not in {each.name for each in await sdk.list_collections()}
    with pytest.raises(chaja.NotFound, match=collection):
        await sdk.search(collection, "자전거")


async def test_rank_orders_the_callers_items(sdk):
    items = [Item("k", "전기 주전자"), Item("b", "접이식 자전거", "거의 새것")]
    await sdk.warm_items(items)
    assert [item.id for item in (await sdk.rank("자전거", iter(items))).items] == ["b", "k"]


async def test_texts_past_one_batch_keep_their_order(sdk):
    texts = ["사과"] * limits.EMBED_TEXTS + ["자동차", "사과"]
    embeddings = await sdk.embed(iter(texts), "query")
    assert len(embeddings) == len(texts)
    assert len(embeddings[0].values) == (await sdk.get_model()).dimensions
    assert embeddings[-1].values == pytest.approx(embeddings[0].values, abs=0.02)
    assert embeddings[-2].values != pytest.approx(embeddings[0].values, abs=0.02)


async def test_documents_past_one_batch_are_split(sdk, collection):
    documents = [Document(str(number), "사과", source="s") for number in range(limits.BATCH_DOCUMENTS + 1)]
    ids = [document.id for document in documents]
    revision = await sdk.upsert(collection, iter(documents))
    assert await sdk.get_collection(collection) == chaja.Collection(collection, len(ids), revision)
    assert await sdk.get_documents(collection, ids) == documents
    changes = await sdk.replace_source(collection, "s", [*documents, Document("new", "사과")], dry_run=True)
    assert (changes.added, changes.changed, changes.removed) == (1, 0, 0)
    assert await sdk.delete(collection, ids) == len(ids)


async def test_an_error_in_a_later_batch_names_the_position_in_the_whole_list(sdk):
    with pytest.raises(chaja.InvalidRequest, match=r"texts\[1001\] is empty"):
        await sdk.embed(["사과"] * 1001 + [" "], "query")


async def test_a_repeated_id_in_a_later_batch_writes_nothing(sdk, collection):
    documents = [Document(str(number % 1000), "사과") for number in range(1001)]
    with pytest.raises(chaja.InvalidRequest, match="duplicate document id '0'"):
        await sdk.upsert(collection, documents)
    with pytest.raises(chaja.NotFound):
        await sdk.get_collection(collection)


async def test_a_source_whose_reader_fails_stays_whole(sdk, collection):
    def broken():
        yield BICYCLE
        raise OSError("unreadable")

    await sdk.replace_source(collection, "shop.csv", [BICYCLE, KETTLE], settings="kept")
    with pytest.raises(OSError, match="unreadable"):
        await sdk.replace_source(collection, "shop.csv", broken())
    assert await sdk.list_sources(collection) == [chaja.Source("shop.csv", 2, "kept")]


DEEP = reduce(lambda inner, _: {"a": inner}, range(60), 1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda sdk: sdk.embed("one string", "query"), "must be a list"),
        (lambda sdk: sdk.embed(["a"], "document"), "query, passage"),
        (lambda sdk: sdk.embed(["휴가\ud83d"], "query"), "valid Unicode"),
        (lambda sdk: sdk.embed([None], "query"), "wrong type"),
        (lambda sdk: sdk.rank("a", [Item(7, "a")]), "ids and texts are strings"),
        (lambda sdk: sdk.rank(" ", [Item("7", "a")]), "query is empty"),
        (lambda sdk: sdk.search("c", "a", top_k=-1), "-1"),
        (lambda sdk: sdk.search("c", "a", mode="fuzzy"), "hybrid, vector, keyword"),
        (lambda sdk: sdk.search("c", "a", where=DEEP), "nested too deeply"),
        (lambda sdk: sdk.upsert("c", [Document("x", "a", metadata=DEEP)]), "nested too deeply"),
        (lambda sdk: sdk.upsert("c", [Document("x", "a", metadata={"k": {1}})]), "document 'x'"),
        (lambda sdk: sdk.upsert("c", [Document("x", "a", metadata={"k": 2**53 + 1})]), "as a string"),
        (lambda sdk: sdk.delete("c", "abc"), "must be a list"),
    ],
)
async def test_bad_input_is_an_invalid_request_that_names_the_cause(sdk, call, cause):
    with pytest.raises(chaja.InvalidRequest, match=cause):
        await call(sdk)


async def test_a_message_past_the_limit_is_refused(sdk):
    with pytest.raises(chaja.ResourceExhausted):
        await sdk.rank("a", [Item("1", "a" * limits.MESSAGE_BYTES)])


scalars = (
    st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | st.floats(allow_nan=False) | st.text()
)
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=6
)


@settings(max_examples=40)
@given(st.dictionaries(st.text(), values, max_size=3))
def test_metadata_comes_back_as_it_went_in(metadata):
    assert from_struct(to_struct(metadata, "metadata")) == metadata
