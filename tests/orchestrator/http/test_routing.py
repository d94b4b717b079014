"""A new route is checked, served and described from its signature alone."""

from typing import Annotated

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from openapi_spec_validator import validate
from pydantic import BaseModel

from orchestrator.http.bodies import Body
from orchestrator.http.middleware import observe
from orchestrator.http.openapi import describe_api
from orchestrator.http.routing import Content, Routes, header, serve_routes

routes = Routes("notes")


class NoteBody(Body):
    text: str


class Note(BaseModel):
    number: int
    text: str
    pin: bool
    author: str


@routes.put("/notes/{number}", max_bytes=100)
async def put_note(
    request,
    number: int,
    body: NoteBody,
    author: Annotated[str, header("X-Author", "Who.")],
    pin: bool = False,
) -> Note:
    """Store a note."""
    return Note(number=number, text=body.text, pin=pin, author=author)


@routes.get("/notes")
async def export_notes(request) -> Annotated[web.Response, Content("text/csv")] | None:
    """Export the notes, if there are any."""


@pytest.fixture
async def http():
    app = web.Application(middlewares=[observe])
    serve_routes(app, routes)
    async with TestClient(TestServer(app)) as client:
        yield client


async def test_each_argument_comes_from_its_own_place(http):
    path = "/notes/7?pin=true&number=8&author=query&X-Author=query"
    response = await http.put(path, json={"text": "메모"}, headers={"x-author": "kim"})
    assert await response.json() == {"number": 7, "text": "메모", "pin": True, "author": "kim"}
    assert (await http.get("/notes")).status == 204


@pytest.mark.parametrize(
    ("path", "text", "author", "status", "cause"),
    [
        ("/notes/seven", "a", "kim", 400, "number: "),
        ("/notes/7?pin=perhaps", "a", "kim", 400, "pin: "),
        ("/notes/7?author=kim", "a", "", 400, "X-Author: "),
        ("/notes/7", 1, "kim", 400, "text: "),
        ("/notes/7", "a" * 100, "kim", 413, "the body must be at most 100 bytes"),
    ],
)
async def test_a_bad_argument_is_named(http, path, text, author, status, cause):
    response = await http.put(path, json={"text": text}, headers={"X-Author": author})
    assert response.status == status
    assert (await response.json())["error"]["message"].startswith(cause)


async def test_the_description_follows_the_signature(http):
    description = describe_api(http.app)
    validate(description)
    put, export = description["paths"]["/notes/{number}"]["put"], description["paths"]["/notes"]["get"]
    assert (put["operationId"], put["summary"]) == ("putNote", "Store a note")
    assert put["security"] == [{"backendKey": []}]
    assert [
        (each["name"], each["in"], each["required"], each["schema"]["type"]) for each in put["parameters"]
    ] == [
        ("number", "path", True, "integer"),
        ("X-Author", "header", True, "string"),
        ("pin", "query", False, "boolean"),
    ]
    assert put["responses"]["200"]["content"]["application/json"]["schema"]["$ref"].endswith("/Note")
    assert export["responses"]["200"]["content"] == {"text/csv": {}}
    assert "content" not in export["responses"]["204"]
