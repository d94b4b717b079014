"""The OpenAPI document, derived from the routes' signatures."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from aiohttp import web
from pydantic import TypeAdapter
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core import core_schema

from orchestrator.http.bodies import FILE_TYPE
from orchestrator.http.failures import Error
from orchestrator.http.routing import ROUTES, Content, Route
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


@cache
def describe_api(app: web.Application) -> Json:
    routes = app[ROUTES].values()
    references, schemas = _schemas(routes)
    paths: dict[str, Json] = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, references)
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


def _operation(route: Route, references: References) -> Json:
    operation: Json = {
        "tags": [route.tag],
        "security": _SECURITY[route.access],
        "operationId": to_camel(route.function.__name__),
        "summary": (inspect.getdoc(route.function) or "").removesuffix("."),
        "parameters": list(_parameters(route)),
        "responses": _responses(route, references),
    }
    if route.body:
        content = {"application/json": {"schema": references[route.body, "validation"]}}
        operation["requestBody"] = {"required": True, "content": content}
    if route.takes_file:
        operation["requestBody"] = {"required": True, "content": {FILE_TYPE: {}}}
    return operation


def _parameters(route: Route) -> Iterator[Json]:
    model = route.parameters.model_json_schema(schema_generator=_Generator)
    schemas = model["properties"]
    for name in route.path_names:
        yield {"name": name, "in": "path", "required": True, "schema": schemas.pop(name, {"type": "string"})}
    for name, schema in schemas.items():
        parameter = {"name": name, "in": "query", "required": name in model.get("required", ())}
        parameter |= {key: schema.pop(key) for key in ("in", "description") if key in schema}
        yield parameter | {"schema": schema}


def _responses(route: Route, references: References) -> Json:
    responses: Json = {}
    for content in _contents(route):
        status = HTTPStatus(content.status)
        response = responses.setdefault(str(status.value), {"description": status.phrase})
        if status != HTTPStatus.NO_CONTENT:
            response.setdefault("content", {})[content.media_type] = _media(content, references)
    error = {"application/json": _media(Content(model=Error), references)}
    return responses | {
        "default": {"description": "An error. Its message names the cause.", "content": error}
    }


def _contents(route: Route) -> Iterator[Content]:
    """One for each member of the handler's return type."""
    is_union = get_origin(route.returns) in (Union, UnionType)
    for kind in get_args(route.returns) if is_union else [route.returns]:
        if get_origin(kind) is Annotated:
            yield get_args(kind)[1]
        else:
            yield Content(status=204) if kind is NoneType else Content(model=kind)


def _media(content: Content, references: References) -> Json:
    if content.model:
        return {"schema": references[content.model, "serialization"]}
    return {"schema": {"type": "string", "description": content.description}} if content.description else {}


def _schemas(routes: Iterable[Route]) -> tuple[References, Json]:
    uses: list[tuple[type | None, JsonSchemaMode]] = [(Error, "serialization")]
    for route in routes:
        uses.append((route.body, "validation"))
        uses += [(content.model, "serialization") for content in _contents(route)]
    references, definitions = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind, mode in uses if kind],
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
