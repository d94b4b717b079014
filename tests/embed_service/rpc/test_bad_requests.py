"""Requests that the SDK would not send, on the wire."""

import math
from functools import reduce

import grpc
import psutil
import pytest

from chaja import limits
from chaja.structs import to_struct
from chaja.v1 import retrieval_pb2 as pb

RPCS = pb.DESCRIPTOR.services_by_name["Retrieval"].methods_by_name
WITH_COLLECTION = [name for name, rpc in RPCS.items() if "collection" in rpc.input_type.fields_by_name]
# Field 1000, with the value 1.
UNKNOWN_FIELD = b"\xc0\x3e\x01"


@pytest.fixture
def refusal(embed_service):
    """Sends a message, bytes or a list of messages, and gives the status's name and text."""

    def send(rpc, request):
        messages = request if isinstance(request, list) else [request]
        data = [each if isinstance(each, bytes) else each.SerializeToString() for each in messages]
        with pytest.raises(grpc.RpcError) as error:
            embed_service.channel.stream_unary(f"/chaja.v1.Retrieval/{rpc}")(iter(data))
        return f"{error.value.code().name}: {error.value.details()}"

    return send


def upsert(collection="refused", metadata=None, **fields):
    document = pb.Document(**{"id": "b", "text": "배", **fields}, metadata=to_struct(metadata or {}, ""))
    return "Upsert", pb.UpsertRequest(
        collection=collection, documents=[{"id": "a", "text": "사과"}, document]
    )


def embed(texts, role=pb.TEXT_ROLE_QUERY):
    return "Embed", pb.EmbedRequest(texts=texts, role=role)


def rank(**fields):
    return "Rank", pb.RankRequest(**{"query": "사과", "items": [{"id": "a", "text": "사과"}]} | fields)


def over(limit):
    return "가" * (limit + 1)


TOO_MANY = [str(number) for number in range(limits.BATCH_DOCUMENTS + 1)]
BAD_REQUESTS = {
    "role must be": embed(["a"], pb.TEXT_ROLE_UNSPECIFIED),
    "role must be TEXT_ROLE_QUERY": embed(["a"], 7),
    "texts is empty": embed([]),
    "texts[1] is empty": embed(["a", " \n"]),
    "too many texts: 1,001; the limit is 1,000": embed(["a"] * (limits.EMBED_TEXTS + 1)),
    "texts[0] has 20,001 characters": embed([over(limits.TEXT_CHARS)]),
    "collection is empty": upsert(collection=""),
    "collection has 129 characters": upsert(collection=over(limits.NAME_CHARS)),
    "control characters": upsert(collection="a\nb"),
    "documents[1].id is empty": upsert(id=""),
    "duplicate id: 'a'": upsert(id="a"),
    "id has 513 characters": upsert(id=over(limits.ID_CHARS)),
    "holds a NUL": upsert(id="a\0"),
    "source of document 'b' has 513": upsert(source=over(limits.ID_CHARS)),
    "title of document 'b' has 1,001": upsert(title=over(limits.TITLE_CHARS)),
    "text of document 'b' has 500,001": upsert(text=over(limits.DOCUMENT_CHARS)),
    "no title and no text": upsert(text=" "),
    "bytes of metadata": upsert(metadata={"k": "x" * limits.METADATA_BYTES}),
    "'k' of document 'b' is not a finite number": upsert(metadata={"k": [math.nan]}),
    "too many levels": upsert(metadata=reduce(lambda inner, _: {"k": inner}, range(18), 1)),
    "too many documents: 1,001": (
        "Upsert",
        pb.UpsertRequest(collection="refused", documents=[{"id": id, "text": "a"} for id in TOO_MANY]),
    ),
    "too many ids: 1,001": ("Delete", pb.DeleteRequest(collection="refused", ids=TOO_MANY)),
    "documents on a page: 1,001": ("ListDocuments", pb.ListDocumentsRequest(collection="c", page_size=1001)),
    "page_token has 513": ("ListDocuments", pb.ListDocumentsRequest(collection="c", page_token=over(512))),
    "ids[1] holds a NUL": ("GetDocuments", pb.GetDocumentsRequest(collection="c", ids=["a", "\0"])),
    "query is empty": rank(query=" "),
    "query has 4,001": rank(query=over(limits.QUERY_CHARS)),
    "mode 9 is unknown": rank(mode=9),
    "items[1] has a duplicate id": rank(items=[{"id": "a", "text": "사과"}] * 2),
    "too many items: 2,001; the limit is 2,000": rank(items=[{}] * (limits.RANK_ITEMS + 1)),
    "items[0] is empty": ("WarmItems", pb.WarmItemsRequest(items=[{"id": "a"}])),
    "too many items": ("WarmItems", pb.WarmItemsRequest(items=[{"text": "a"}] * (limits.RANK_ITEMS + 1))),
    "the stream is empty": ("ReplaceSource", []),
    "source is empty": ("ReplaceSource", [pb.ReplaceSourceRequest(collection="refused")]),
    "settings has 64,001": (
        "ReplaceSource",
        [
            pb.ReplaceSourceRequest(
                collection="refused", source="a", settings=over(limits.SOURCE_SETTINGS_CHARS)
            )
        ],
    ),
}


@pytest.mark.parametrize("cause", BAD_REQUESTS)
def test_bad_input_names_the_cause_and_stores_nothing(refusal, client, cause):
    message = refusal(*BAD_REQUESTS[cause])
    assert message.startswith("INVALID_ARGUMENT")
    assert cause in message
    assert "refused" not in [each.name for each in client.list_collections()]


def test_text_that_is_not_utf8_is_refused(refusal):
    request = embed(["ab"])[1].SerializeToString().replace(b"ab", "가".encode("cp949"))
    assert refusal("Embed", request).startswith("INVALID_ARGUMENT: not a valid EmbedRequest: bad UTF-8")


@pytest.mark.parametrize("rpc", RPCS)
def test_an_unknown_field_is_refused(refusal, rpc):
    assert refusal(rpc, UNKNOWN_FIELD).startswith(f"INVALID_ARGUMENT: this {rpc}Request has a field")


def test_an_unknown_field_of_an_item_is_refused(refusal):
    item = pb.Item.FromString(pb.Item(id="a", text="사과").SerializeToString() + UNKNOWN_FIELD)
    assert refusal(*rank(items=[item])).startswith("INVALID_ARGUMENT: this RankRequest has a field")


def test_a_default_value_may_be_written_out(embed_service):
    top_k_0 = b"\x18\x00"
    reply = embed_service.channel.unary_unary("/chaja.v1.Retrieval/Rank")(
        rank()[1].SerializeToString() + top_k_0
    )
    assert [item.id for item in pb.RankResponse.FromString(reply).items] == ["a"]


def request_for(rpc, collection):
    """Valid apart from its collection."""
    required = {"Search": {"query": "사과"}, "PinPhrasings": {"id": "a"}}.get(rpc, {})
    return getattr(pb, f"{rpc}Request")(collection=collection, **required)


@pytest.mark.parametrize("rpc", WITH_COLLECTION)
def test_a_collection_must_be_named(refusal, rpc):
    assert refusal(rpc, request_for(rpc, "")) == "INVALID_ARGUMENT: collection is empty"


@pytest.mark.parametrize("rpc", sorted({*WITH_COLLECTION} - {"Upsert", "ReplaceSource"}))
def test_an_unknown_collection_is_not_found(refusal, rpc):
    name = "없" * limits.NAME_CHARS
    assert refusal(rpc, request_for(rpc, name)) == f"NOT_FOUND: there is no collection {name!r}"


def test_a_message_past_the_limit_is_refused(refusal):
    message = refusal(*embed(["a" * limits.MESSAGE_BYTES]))
    assert message.startswith("RESOURCE_EXHAUSTED")
    assert str(limits.MESSAGE_BYTES) in message


@pytest.mark.parametrize("rpc", ["Rank", "Upsert"])
def test_a_refused_request_is_not_kept_in_memory(embed_service, refusal, rpc):
    """Parsed, these 16 MB would take over 600."""
    request, process = b"\x0a\x01a" + b"\x12\x00" * 8_000_000, psutil.Process(embed_service.process.pid)
    before = process.memory_info().rss
    for _ in range(5):
        assert "too many values" in refusal(rpc, request)
    assert process.memory_info().rss - before < 100 * 2**20
