"""Rank in the shape that Cohere's clients send and read."""

import math
from typing import Annotated, Any

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field

import chaja
from chaja import limits
from orchestrator.errors import ApiError
from orchestrator.http.bodies import Body, Text
from orchestrator.http.routing import Routes
from orchestrator.http.state import retrieval_for
from orchestrator.limits import BATCH_BODY_BYTES
from service_kit.access import Access
from service_kit.logs import request_id

routes = Routes("search")

_Ignored = Annotated[int | None, Field(description="Ignored.")]


class RerankBody(Body):
    model_config = ConfigDict(use_attribute_docstrings=True)

    query: Text
    documents: list[str | dict[str, Any]] = Field(max_length=limits.RANK_ITEMS, fail_fast=True)
    """Texts, or objects that hold theirs in `rank_fields`. Each is read whole."""
    top_n: int | None = Field(None, ge=1)
    rank_fields: list[str] | None = Field(None, min_length=1, max_length=16, fail_fast=True)
    """Unless set, `text`."""
    return_documents: bool | None = None
    model: str | None = None
    """Ignored: the service has one model."""
    max_chunks_per_doc: _Ignored = None
    max_tokens_per_doc: _Ignored = None
    priority: _Ignored = None


class Reranked(BaseModel, use_attribute_docstrings=True):
    index: int
    relevance_score: float
    """From 0 to 1, and 0.5 or more if dynamic top-k would keep the document."""
    document: dict[str, Any] | None = None


class Reranking(BaseModel):
    id: str
    results: list[Reranked]


@routes.post("/v1/rerank", Access.READ, BATCH_BODY_BYTES)
async def rerank(request: web.Request, body: RerankBody) -> Reranking:
    """Order texts by relevance to a query, in Cohere's format."""
    texts = [_text(index, each, body.rank_fields or ["text"]) for index, each in enumerate(body.documents)]
    scores = await _scores(retrieval_for(request), body.query, texts)
    results = [Reranked(index=index, relevance_score=score) for index, score in scores.items()]
    results = sorted(results, key=lambda each: -each.relevance_score)[: body.top_n]
    if body.return_documents:
        for each in results:
            document = body.documents[each.index]
            each.document = {"text": document} if isinstance(document, str) else document
    return Reranking(id=request_id.get(), results=results)


@routes.post("/v2/rerank", Access.READ, BATCH_BODY_BYTES)
async def rerank_v2(request: web.Request, body: RerankBody) -> Reranking:
    """The same as /v1/rerank, at the path that Cohere's `ClientV2` calls."""
    return await rerank(request, body)


def _text(index: int, document: str | dict[str, Any], fields: list[str]) -> str:
    if not isinstance(document, str):
        values = [document[name] for name in fields if name in document]
        if not values or not all(isinstance(value, str) for value in values):
            raise ApiError(400, f"documents.{index}: needs text in `text`, or in the rank_fields if given")
        document = "\n".join(values)
    if len(document) > limits.TEXT_CHARS:
        raise ApiError(400, f"documents.{index}: must be at most {limits.TEXT_CHARS:,} characters")
    return document


async def _scores(retrieval: chaja.AsyncClient, query: str, texts: list[str]) -> dict[int, float]:
    """By index, in Rank's order.

    Rank's scores compare only within one response: its best is high even when nothing is relevant. So the
    service's verdict chooses the upper or lower half of the scale, and the score a place in that half.
    """
    items = [chaja.Item(str(index), text=text) for index, text in enumerate(texts) if text.strip()]
    # A splitter upstream may leave a blank chunk, which should not fail the whole question.
    blanks = {index: 0.0 for index, text in enumerate(texts) if not text.strip()}
    if not items:
        return blanks
    ranked = await retrieval.rank(query, items, listings=False)
    # The first call left every vector in the service's caches.
    kept = {
        each.id for each in (await retrieval.rank(query, items, listings=False, dynamic_top_k=True)).items
    }
    return {
        int(each.id): ((each.id in kept) + math.tanh(max(each.score, 0))) / 2 for each in ranked.items
    } | blanks
