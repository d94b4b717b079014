from dataclasses import asdict

import openai
import pytest

import chaja
from chaja import limits
from orchestrator.limits import BATCH_BODY_BYTES

ITEMS = [{"id": "k", "title": "전기 주전자"}, {"id": "b", "title": "접이식 자전거", "text": "거의 새것"}]
TEXTS = ["배송비는 누가 내나요?", "닉네임 변경"]


@pytest.fixture
def http(keyless):
    return keyless.http


@pytest.fixture(scope="module")
def embeddings(orchestrators):
    http_client = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=f"{orchestrators[1].url}/v1", api_key="none", http_client=http_client) as sdk:
        yield sdk.embeddings


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top_k": 2, "mode": "vector"},
        {"mode": "keyword", "where": {"species": {"$in": ["cat"]}}},
        {"dynamic_top_k": True, "where": None},
    ],
)
def test_search_returns_what_the_rpc_does(http, client, options):
    expected = client.search("orchestrator-pets", "구토를 해요", **options)
    body = {"collection": "orchestrator-pets", "query": "구토를 해요", **options}
    assert expected.hits
    assert http.post("/v1/search", json=body).json() == asdict(expected)


@pytest.mark.parametrize("options", [{}, {"top_k": 1, "mode": "keyword"}])
def test_rank_returns_what_the_rpc_does(http, client, options):
    expected = client.rank("자전거", [chaja.Item(**item) for item in ITEMS], **options)
    assert expected.items[0].id == "b"
    assert http.post("/v1/rank", json={"query": "자전거", "items": ITEMS, **options}).json() == asdict(
        expected
    )


def test_rank_takes_a_body_larger_than_a_chats(http):
    items = [{"id": str(number), "text": "자전거 " * 500} for number in range(300)]
    assert len(http.post("/v1/rank", json={"query": "자전거", "items": items}).json()["items"]) == 300


def test_collections_are_listed(http, client):
    listed = http.get("/v1/collections").json()["collections"]
    assert asdict(client.get_collection("orchestrator-policy")) in listed


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("search", {"collection": "absent"}, 404, "absent"),
        ("search", {}, 400, "collection: Field required"),
        ("search", {"collection": "orchestrator-pets", "query": " "}, 400, "query is empty"),
        ("search", {"collection": "orchestrator-pets", "topK": 3}, 400, "topK: unknown key"),
        ("search", {"collection": "orchestrator-pets", "top_k": -1}, 400, "top_k"),
        ("search", {"collection": "orchestrator-pets", "top_k": 1001}, 400, "the limit is 1,000"),
        ("search", {"collection": "orchestrator-pets", "mode": "fuzzy"}, 400, "'hybrid'"),
        ("search", {"collection": "orchestrator-pets", "where": {"a": {"$like": 1}}}, 400, "$like"),
        ("search", {"collection": "orchestrator-pets", "where": nested(60)}, 400, "nested too deeply"),
        ("rank", {"items": [{"id": 1, "text": "a"}]}, 400, "items.0.id"),
        ("rank", {"items": [{"id": "1", "description": "a"}]}, 400, "items.0.description"),
        ("rank", {"items": ITEMS * 2}, 400, "duplicate id"),
        ("rank", {"items": ITEMS * limits.RANK_ITEMS}, 400, "too many items"),
        ("rank", {"items": [{"id": "1", "text": "a" * BATCH_BODY_BYTES}]}, 413, "at most"),
    ],
)
def test_a_bad_request_names_its_cause(http, path, body, status, cause):
    response = http.post(f"/v1/{path}", json={"query": "구토"} | body)
    assert response.status_code == status
    assert cause in response.json()["error"]["message"]


@pytest.mark.parametrize("role", ["query", "passage"])
@pytest.mark.parametrize("encoding", [{}, {"encoding_format": "float"}], ids=["base64", "float"])
def test_openais_client_gets_the_services_vectors(embeddings, client, role, encoding):
    expected = [each.values for each in client.embed(TEXTS, role)]
    reply = embeddings.create(model=role, input=TEXTS, **encoding)
    assert [(each.index, each.embedding) for each in reply.data] == list(enumerate(expected))
    assert reply.model == role


def test_base64_is_sent_when_asked_for(embeddings, client):
    (vector,) = embeddings.create(model="query", input="사과", encoding_format="base64").data
    assert isinstance(vector.embedding, str)
    assert len(vector.embedding) == client.get_model().dimensions * 4 * 4 / 3


def test_the_models_own_dimensions_are_accepted_and_a_cut_text_is_marked(embeddings, client):
    dimensions = client.get_model().dimensions
    reply = embeddings.create(model="passage", input=["사과", "사과 " * 600], dimensions=dimensions, user="u")
    assert [each.truncated for each in reply.data] == [False, True]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"model": "text-embedding-3-small"}, "'query' or 'passage'"),
        ({"input": [9906, 1917]}, "token arrays"),
        ({"input": [[9906], [1917]]}, "token arrays"),
        ({"input": []}, "at least 1"),
        ({"input": ["사과", " "]}, "input.1: must not be empty"),
        ({"input": ["사과"] * (limits.EMBED_TEXTS + 1)}, "at most 1000"),
        ({"input": "a" * (limits.TEXT_CHARS + 1)}, "at most 20000"),
        ({"dimensions": 256}, "vectors have 384"),
    ],
)
def test_what_cannot_be_honoured_is_refused(embeddings, fields, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        embeddings.create(**{"model": "query", "input": "사과"} | fields)
