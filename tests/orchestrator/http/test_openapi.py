"""Holds the description to the server: its routes, its keys and its real responses."""

import json
import re
from urllib.parse import quote

import httpx
import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from orchestrator.http.app import create_app
from orchestrator.settings import Settings
from tests.orchestrator.http import samples
from tests.orchestrators import running_orchestrator

KEYS = {"backendKey": "backend-key-for-tests", "readKey": "read-only-key-for-tests"}
SAMPLES = samples.load()


@pytest.fixture(scope="module")
def server(tmp_path_factory, embed_service, assistant_files):
    folder, keys = (
        tmp_path_factory.mktemp("openapi"),
        {"api_key": KEYS["backendKey"], "read_key": KEYS["readKey"]},
    )
    (folder / "sampled.toml").write_text('name = "sampled"\ncollection = "sampled"')
    files = [assistant_files["shop"], folder / "sampled.toml"]
    with running_orchestrator(folder, embed_service.target, files, **keys) as server:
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


def send(server, operation, sample=None, key=KEYS["backendKey"], **changes):
    sample = sample or samples.Sample()
    values = samples.USUAL_VALUES | sample.values
    wanted = [each for each in operation["parameters"] if each["required"] or each["name"] in sample.values]
    in_path = {
        each["name"]: quote(values.get(each["name"], "x"), "") for each in wanted if each["in"] == "path"
    }
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    if isinstance(sample.body, bytes):
        body = {"content": sample.body, "headers": headers | {"Content-Type": "application/octet-stream"}}
    else:
        body = {"json": sample.body and sample.body | changes, "headers": headers}
    query = {each["name"]: values.get(each["name"], "x") for each in wanted if each["in"] == "query"}
    url = server.url + operation["path"].format(**in_path)
    return server.http.send(httpx.Request(operation["method"], url, params=query, **body))


def sample_for(server, name):
    sample = SAMPLES.get(name, samples.Sample())
    return sample(server) if callable(sample) else sample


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


def test_real_requests_and_responses_fit_it(server, chat, operations, check):
    assert SAMPLES.keys() <= operations.keys()
    assert server.ask("shop", "쀍뛟 쀍뛟", user_id="u-1")["reason"] == "not_found"
    for name, operation in operations.items():
        sample = sample_for(server, name)
        assert (sample.body is not None) == ("requestBody" in operation), name
        if isinstance(sample.body, dict):
            check(operation["requestBody"]["content"]["application/json"]["schema"], sample.body)
            refusal = send(server, operation, sample, unknown=1)
            assert refusal.status_code == 400, name
            check_response(check, operation, refusal)
        response = send(chat if sample.needs_claude else server, operation, sample)
        assert response.is_success, (name, response.text)
        assert str(response.status_code) in operation["responses"], name
        check_response(check, operation, response)


def test_a_stream_fits_it(server, operations, check):
    stream = send(server, operations["ask"], SAMPLES["ask"], stream=True)
    check_response(check, operations["ask"], stream)
    (done,) = re.findall(r"event: done\ndata: (.*)", stream.text)
    check({"$ref": "#/components/schemas/Reply"}, json.loads(done))


def test_each_route_accepts_the_keys_that_it_lists(server, operations):
    for name, operation in operations.items():
        listed = {scheme for choice in operation["security"] for scheme in choice}
        assert (send(server, operation, key=None).status_code == 401) == bool(listed), name
        assert (send(server, operation, key=KEYS["readKey"]).status_code == 403) == (
            listed == {"backendKey"}
        ), name


def test_the_read_only_key_may_make_only_the_calls_meant_for_it(operations):
    allowed = {name for name, operation in operations.items() if {"readKey": []} in operation["security"]}
    assert allowed == samples.for_the_read_key()
