"""A handler's signature says what its route takes and returns. The checks and the OpenAPI document follow it.

To add routes, put a module in `routes/`:

    routes = Routes("notes")

    @routes.post("/v1/assistants/{name}/notes")
    async def add_note(request: web.Request, assistant: Assistant, body: NoteBody, pin: bool = False) -> Note:

- After the request, `assistant` is the one that the path's `{name}` names, and `body` is the JSON body.
  `read_file` reads a body that is a file's bytes. Any other parameter comes from the path, from a
  `header(...)`, or else from the query string, where a `Sequence` repeats.
- What the handler returns is sent as JSON, and None as 204. A response that it builds itself is annotated
  with its `Content`.
- The function's name is the operation's id, and its docstring is the summary.
- A route needs the backend key unless `access` says otherwise.
- To fail, raise `ApiError` or let a `ChajaError` pass.
"""

import inspect
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, get_origin, get_type_hints

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, Field, ValidationError, create_model

from orchestrator import limits
from orchestrator.errors import ApiError, explain
from orchestrator.http.bodies import FILE_TYPE, json_response, read_body, read_json
from orchestrator.http.state import assistant_for
from service_kit.access import Access

Function = TypeVar("Function", bound=Callable[..., Awaitable[object]])
ReadFile = Callable[[], Awaitable[bytes]]


@dataclass(frozen=True)
class Content:
    """Describes a response, as in `Annotated[web.Response, Content("text/csv")]`."""

    media_type: str = "application/json"
    status: int = 200
    model: type | None = None
    description: str = ""


def header(name: str, description: str) -> Any:
    """Makes a parameter a header, as in `Annotated[str, header("If-Match", "...")]`."""
    return Field(alias=name, description=description, json_schema_extra={"in": "header"})


class Route:
    def __init__(
        self,
        function: Callable[..., Awaitable[object]],
        tag: str,
        method: str,
        path: str,
        access: Access,
        max_bytes: int,
        may_be_urgent: bool,
    ) -> None:
        self.function, self.tag, self.method, self.path = function, tag, method, path
        self.access, self._max_bytes = access, max_bytes
        # Under overload such a request is still read, and its handler refuses it unless it is urgent.
        self.may_be_urgent = may_be_urgent
        self.path_names: list[str] = re.findall(r"{(\w+)}", path)

        types = get_type_hints(function, include_extras=True)
        self.returns = types["return"]
        self.body: type[BaseModel] | None = types.get("body")
        self.takes_file = "read_file" in types
        self._takes_assistant = "assistant" in types
        self._repeated = [name for name, kind in types.items() if get_origin(kind) is Sequence]
        _, *after_request = inspect.signature(function).parameters.values()
        fields: dict[str, Any] = {
            each.name: (types[each.name], ... if each.default is each.empty else each.default)
            for each in after_request
            if each.name not in ("assistant", "body", "read_file")
        }
        self.parameters: type[BaseModel] = create_model("Parameters", **fields)
        self._headers = [field.alias for field in self.parameters.model_fields.values() if field.alias]

    async def handle(self, request: web.Request) -> web.StreamResponse:
        arguments: dict[str, object] = {}
        if self._takes_assistant:
            arguments["assistant"] = assistant_for(request)
        if self.body:
            arguments["body"] = await read_json(request, self.body, self._max_bytes)
        if self.takes_file:
            arguments["read_file"] = partial(
                read_body, request, FILE_TYPE, self._max_bytes, limits.UPLOAD_BODY_SECONDS
            )
        result = await self.function(request, **arguments, **self._read_parameters(request))
        if isinstance(result, web.StreamResponse):
            return result
        return web.Response(status=204) if result is None else json_response(result)

    def _read_parameters(self, request: web.Request) -> dict[str, Any]:
        query = {
            name: request.query.getall(name) if name in self._repeated else request.query[name]
            for name in self.parameters.model_fields
            if name in request.query
        }
        headers = {name: value for name in self._headers if (value := request.headers.get(name))}
        try:
            return vars(self.parameters.model_validate(query | headers | request.match_info))
        except ValidationError as error:
            raise ApiError(400, explain(error)) from None


class Routes(list[Route]):
    """A group of routes, which the OpenAPI document lists under one tag."""

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self.get = partial(self.add, "GET")
        self.post = partial(self.add, "POST")
        self.put = partial(self.add, "PUT")
        self.patch = partial(self.add, "PATCH")
        self.delete = partial(self.add, "DELETE")

    def add(
        self,
        method: str,
        path: str,
        access: Access = Access.FULL,
        max_bytes: int = limits.BODY_BYTES,
        *,
        may_be_urgent: bool = False,
    ) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            self.append(Route(function, self._tag, method, path, access, max_bytes, may_be_urgent))
            return function

        return register


ROUTES: web.AppKey[dict[Handler, Route]] = web.AppKey("routes")


def serve_routes(app: web.Application, routes: list[Route]) -> None:
    by_handler: dict[Handler, Route] = {route.handle: route for route in routes}
    app[ROUTES] = by_handler
    # aiohttp's own pattern for a path segment leaves out braces, which an id may hold.
    app.add_routes(web.route(each.method, each.path.replace("}", ":[^/]+}"), each.handle) for each in routes)
