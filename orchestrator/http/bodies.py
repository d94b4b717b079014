"""JSON in and out."""

import asyncio
import codecs
from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

from orchestrator import limits
from orchestrator.errors import ApiError, explain

Model = TypeVar("Model", bound=BaseModel)


class Body(BaseModel):
    """A field that is unknown or of the wrong type is refused, never ignored or guessed at."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


async def read_json(request: web.Request, model: type[Model], max_bytes: int) -> Model:
    # Browsers let any web page post forms and plain text here. JSON needs a CORS preflight, which fails.
    if request.content_type != "application/json":
        raise ApiError(415, "the Content-Type must be application/json")
    try:
        if (request.content_length or 0) > max_bytes:
            raise web.HTTPRequestEntityTooLarge(max_bytes)
        async with asyncio.timeout(limits.BODY_SECONDS):
            body = await request.clone(client_max_size=max_bytes).read()
        return model.model_validate_json(body.removeprefix(codecs.BOM_UTF8))
    except web.HTTPRequestEntityTooLarge:
        raise ApiError(413, f"the body must be at most {max_bytes:,} bytes") from None
    except web.RequestPayloadError:
        raise ApiError(400, "the body does not match its Content-Encoding or Content-Length") from None
    except TimeoutError:
        raise ApiError(408, f"the body did not arrive within {limits.BODY_SECONDS} seconds") from None
    except ValidationError as error:
        raise ApiError(400, explain(error)) from None


def json_response(value: object, status: int = 200) -> web.Response:
    """Takes pydantic models and dataclasses as well as plain values."""
    return web.Response(body=to_json(value), status=status, content_type="application/json", charset="utf-8")
