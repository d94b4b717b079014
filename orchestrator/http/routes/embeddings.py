"""Embeddings in the shape that OpenAI's clients send and read."""

import base64
import struct
from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from aiohttp import web
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

import chaja
from chaja import limits
from orchestrator.errors import ApiError
from orchestrator.http.bodies import Body
from orchestrator.http.routing import Routes
from orchestrator.http.state import retrieval_for
from orchestrator.limits import BATCH_BODY_BYTES
from service_kit.access import Access

routes = Routes("search")


def _as_texts(value: object) -> object:
    if isinstance(value, str):
        return [value]
    if isinstance(value, list) and value and isinstance(value[0], int | list):
        raise ValueError(
            "must be text: token arrays come from another model's tokenizer "
            "(in LangChain, set check_embedding_ctx_length=False)"
        )
    return value


def _named_role(value: object) -> object:
    if value not in get_args(chaja.Role):
        raise ValueError(
            "must be 'query' or 'passage', since questions and documents are embedded differently; "
            "Chaja's docs/clients.md has classes for LangChain and LlamaIndex that send each as it should be"
        )
    return value


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


_Texts = Annotated[
    list[Annotated[str, Field(max_length=limits.TEXT_CHARS), AfterValidator(_not_blank)]],
    Field(min_length=1, max_length=limits.EMBED_TEXTS, fail_fast=True),
]


class EmbeddingsBody(Body):
    model_config = ConfigDict(use_attribute_docstrings=True)

    model: Annotated[chaja.Role, BeforeValidator(_named_role)]
    """What the texts are. The service adds the model's own prefix for that role."""
    input: Annotated[_Texts, BeforeValidator(_as_texts, json_schema_input_type=str | _Texts)]
    encoding_format: Literal["float", "base64"] | None = None
    """`base64` holds little-endian 32-bit floats."""
    dimensions: int | None = None
    """Refused unless it is the model's own number."""
    user: str | None = None
    """Ignored."""


class Vector(BaseModel, use_attribute_docstrings=True):
    object: Literal["embedding"] = "embedding"
    index: int
    embedding: list[float] | str
    truncated: bool
    """The text was longer than the model's window and its end was left out."""


class UncountedTokens(BaseModel):
    """Always zero: OpenAI's typed clients need the fields, and Embed does not report tokens."""

    prompt_tokens: int = 0
    total_tokens: int = 0


class Embeddings(BaseModel):
    object: Literal["list"] = "list"
    model: chaja.Role
    data: list[Vector]
    usage: UncountedTokens = Field(default_factory=UncountedTokens)


@routes.post("/v1/embeddings", Access.READ, BATCH_BODY_BYTES)
async def embed(request: web.Request, body: EmbeddingsBody) -> Embeddings:
    """Turn texts into unit vectors, in OpenAI's format."""
    embeddings = await retrieval_for(request).embed(body.input, body.model)
    dimensions = len(embeddings[0].values)
    if body.dimensions not in (None, dimensions):
        raise ApiError(400, f"dimensions: this model's vectors have {dimensions}, and cannot be resized")
    data = [
        Vector(
            index=index,
            embedding=_base64(each.values) if body.encoding_format == "base64" else each.values,
            truncated=each.truncated,
        )
        for index, each in enumerate(embeddings)
    ]
    return Embeddings(model=body.model, data=data)


def _base64(values: Sequence[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(values)}f", *values)).decode()
