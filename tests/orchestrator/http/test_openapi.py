"""Holds the description to the server: its routes, its keys and its real responses."""

import json
import re

import httpx
import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from orchestrator.http.app import create_app
from orchestrator.settings import Settings
from tests.orchestrators import running_orchestrator

KEYS = {"backendKey": "backend-key-for-tests", "readKey": "read-only-key-for-tests"}
PATH_VALUES = {"name": "shop", "id": "c-1", "user_id": "u-1", "file": "main.js"}
QUESTION = "택배 배송비는 누가 내나요?"
BODIES = {
    "search": {"collection": "orchestrator-pets", "query": "구토", "where": {"species": "dog"}},
    "rank": {"query": "자전거", "items": [{"id": "1", "title": "자전거"}], "mode": "keyword"},
    "embed": {"model": "query", "input": "자전거"},
    "ask": {"message": QUESTION, "history": [{"role": "user", "content": "안녕"}]},
    "sendMessage": {"message": QUESTION, "user_id": "u-1"},
    "preview": {"message": QUESTION},
}


@pytest.fixture(scope="module")
def server(tmp_path_factory, embed_service, assistant_files):
    folder, keys = (
        tmp_path_factory.mktemp("openapi"),
        {"api_key": KEYS["backendKey"], "read_key": KEYS["readKey"]},
    )
    with running_orchestrator(folder, embed_service.target, [assistant_files["shop"]], **keys) as server:
        yield server


@pytest.fixture(scope="module")
def description(server):
    return server.http.get("/openapi.json").json()


@pytest.fixture(scope="module")
def operations(description):
    """Deletions come last, so that the reads find something."""
    found = [
        {"method": method.upper(), "path": path, **operation}
        for path, methods in description["paths"].items()
        for method, operation in methods.items()
    ]
    return {each["operationId"]: each for each in sorted(found, key=lambda each: each["method"] == "DELETE")}


@pytest.fixture(scope="module")
def check(description):
    """The published schemas allow new fields. Here a field that they lack is a failure."""
    closed = json.loads(
        json.dumps(description["components"]),
        object_hook=lambda node: {"additionalProperties": False, **node} if "properties" in node else node,
    )
    return lambda schema, value: Draft202012Validator({"components": closed, **schema}).validate(value)


def send(server, operation, key=KEYS["backendKey"], **changes):
    body = BODIES.get(operation["operationId"])
    query = {
        each["name"]: PATH_VALUES[each["name"]]
        for each in operation["parameters"]
        if each["in"] == "query" and each.get("required")
    }
    request = httpx.Request(
        operation["method"],
        server.url + operation["path"].format(**PATH_VALUES),
        params=query,
        json=body and body | changes,
        headers={"Authorization": f"Bearer {key}"} if key else {},
    )
    return server.http.send(request)


def check_response(check, operation, response):
    described = operation["responses"].get(str(response.status_code), operation["responses"]["default"])
    if "content" not in described:
        assert not response.content
        return
    media_type = response.headers["Content-Type"].partition(";")[0]
    content = described["content"].get("*/*") or described["content"].get(media_type)
    assert media_type in described["content"] or "*/*" in described["content"]
    if content and media_type == "application/json":
        check(content["schema"], response.json())


def test_it_is_valid_openapi(description):
    validate(description)


def test_every_route_is_described_and_nothing_else(operations):
    router = create_app(Settings(), None, None, has_claude=False).router
    served = {(route.method, route.resource.canonical) for route in router.routes() if route.method != "HEAD"}
    assert {(each["method"], each["path"]) for each in operations.values()} == served


def test_real_requests_and_responses_fit_it(server, operations, check):
    assert server.ask("shop", "쀍뛟 쀍뛟", user_id="u-1")["reason"] == "not_found"
    for name, operation in operations.items():
        assert (name in BODIES) == ("requestBody" in operation)
        if name in BODIES:
            check(operation["requestBody"]["content"]["application/json"]["schema"], BODIES[name])
        response = send(server, operation)
        assert response.is_success, name
        assert str(response.status_code) in operation["responses"], name
        check_response(check, operation, response)


def test_streams_and_errors_fit_it(server, operations, check):
    stream = send(server, operations["ask"], stream=True)
    check_response(check, operations["ask"], stream)
    (done,) = re.findall(r"event: done\ndata: (.*)", stream.text)
    check({"$ref": "#/components/schemas/Reply"}, json.loads(done))
    for name in BODIES:
        response = send(server, operations[name], unknown=1)
        assert response.status_code == 400
        check_response(check, operations[name], response)


def test_each_route_accepts_the_keys_that_it_lists(server, operations):
    for name, operation in operations.items():
        listed = {scheme for choice in operation["security"] for scheme in choice}
        assert (send(server, operation, key=None).status_code == 401) == bool(listed), name
        assert (send(server, operation, key=KEYS["readKey"]).status_code == 403) == (
            listed == {"backendKey"}
        ), name


def test_the_read_only_key_may_embed_search_rank_and_ask(operations):
    allowed = {name for name, operation in operations.items() if {"readKey": []} in operation["security"]}
    assert allowed == {"embed", "search", "rank", "ask", "listAssistants"}
