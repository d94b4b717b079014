"""Puts the description together from the router, the operations and their models."""

import re
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, get_args

from aiohttp import web
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core import core_schema

from orchestrator.http.openapi.operations import OPERATIONS, Operation
from orchestrator.http.openapi.replies import Error
from orchestrator.reply import Reason
from service_kit.access import Access

Json = dict[str, Any]
References = Mapping[tuple[type, JsonSchemaMode], Json]

_KEYS = {
    "backendKey": {
        "type": "http",
        "scheme": "bearer",
        "description": "CHAJA_API_KEY. Never ship it in an app.",
    },
    "readKey": {"type": "http", "scheme": "bearer", "description": "CHAJA_READ_KEY."},
}
_SECURITY: dict[Access, list[Json]] = {
    Access.NONE: [],
    Access.READ: [{"backendKey": []}, {"readKey": []}],
    Access.FULL: [{"backendKey": []}],
}
_EVENTS = {
    "type": "string",
    "description": "With `stream`: `delta` events of `text`, then `done` (a Reply) or `error` (an Error).",
}


def describe_api(router: web.UrlDispatcher) -> Json:
    handlers = {
        f"{route.method} {resource.canonical}": route.handler
        for resource in router.resources()
        for route in resource
    }
    references, schemas = _schemas(each for group in OPERATIONS.values() for each in group.values())
    paths: dict[str, Json] = {}
    for tag, group in OPERATIONS.items():
        for route, operation in group.items():
            method, path = route.split()
            security = _SECURITY[getattr(handlers[route], "needs", Access.FULL)]
            described = {"tags": [tag], "security": security} | _operation(path, operation, references)
            paths.setdefault(path, {})[method.lower()] = described
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Chaja",
            "version": version("chaja"),
            "description": "Search and grounded chat. Without keys, the server is open on loopback only.",
        },
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": _KEYS},
    }


def _operation(path: str, operation: Operation, references: References) -> Json:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", path)
    ]
    responses = {
        str(status): _response(HTTPStatus(status).phrase, reply, references)
        for status, reply in operation.replies.items()
    }
    responses["default"] = _response("An error. Its message names the cause.", Error, references)
    if operation.streams:
        responses["200"]["content"]["text/event-stream"] = {"schema": _EVENTS}
    described: Json = {
        "operationId": operation.name,
        "summary": operation.summary,
        "parameters": [*in_path, *operation.parameters],
    }
    if operation.body:
        content = {"application/json": {"schema": references[operation.body, "validation"]}}
        described["requestBody"] = {"required": True, "content": content}
    return described | {"responses": responses}


def _response(description: str, reply: type | str | None, references: References) -> Json:
    if reply is None:
        return {"description": description}
    if isinstance(reply, str):
        return {"description": description, "content": {reply: {}}}
    content = {"application/json": {"schema": references[reply, "serialization"]}}
    return {"description": description, "content": content}


def _schemas(operations: Iterable[Operation]) -> tuple[References, Json]:
    uses: list[tuple[object, JsonSchemaMode]] = [(Error, "serialization")]
    for operation in operations:
        uses.append((operation.body, "validation"))
        uses += [(reply, "serialization") for reply in operation.replies.values()]
    references, definitions = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind, mode in uses if isinstance(kind, type)],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Generator,
    )
    return references, definitions["$defs"]


class _Generator(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """A reply carries every field, also those with a default."""
        return self.mode == "serialization" or super().field_is_required(field, total)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def literal_schema(self, schema: core_schema.LiteralSchema) -> Json:
        """A client generated from a closed list would break on a new reason."""
        if tuple(schema["expected"]) == get_args(Reason):
            return {"type": "string", "examples": schema["expected"]}
        return super().literal_schema(schema)
