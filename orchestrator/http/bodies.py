"""JSON in and out."""

import asyncio
import codecs
from typing import Annotated, TypeVar

from aiohttp import web
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

from orchestrator import limits
from orchestrator.errors import ApiError, explain
from orchestrator.http.json_size import check_value_count
from orchestrator.text import clean

FILE_TYPE = "application/octet-stream"

Model = TypeVar("Model", bound=BaseModel)


class Body(BaseModel):
    """A field that is unknown or of the wrong type is refused, never ignored or guessed at."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


def _not_empty(text: str) -> str:
    if text := clean(text):
        return text
    raise ValueError("must not be empty")


Text = Annotated[str, AfterValidator(_not_empty)]


async def read_json(request: web.Request, model: type[Model], max_bytes: int) -> Model:
    body = await read_body(request, "application/json", max_bytes, limits.BODY_SECONDS)
    check_value_count(body)
    try:
        return model.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        raise ApiError(400, explain(error)) from None


async def read_body(request: web.Request, media_type: str, max_bytes: int, seconds: float) -> bytes:
    # Browsers let any web page post forms, plain text and untyped bodies here. Any other type needs a CORS
    # preflight, which fails.
    if "Content-Type" not in request.headers or request.content_type != media_type:
        raise ApiError(415, f"the Content-Type must be {media_type}")
    try:
        if (request.content_length or 0) > max_bytes:
            raise web.HTTPRequestEntityTooLarge(max_bytes)
        async with asyncio.timeout(seconds):
            return await request.clone(client_max_size=max_bytes).read()
    except web.HTTPRequestEntityTooLarge:
        raise ApiError(413, f"the body must be at most {max_bytes:,} bytes") from None
    except web.RequestPayloadError:
        raise ApiError(400, "the body does not match its Content-Encoding or Content-Length") from None
    except TimeoutError:
        raise ApiError(408, f"the body did not arrive within {seconds} seconds") from None


def json_response(value: object, status: int = 200) -> web.Response:
    """Takes pydantic models and dataclasses as well as plain values."""
    return web.Response(body=to_json(value), status=status, content_type="application/json", charset="utf-8")
