"""Search and rank as JSON, for callers without gRPC. The embedding service checks the values."""

from typing import Any

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field

import chaja
from orchestrator import limits
from orchestrator.http.bodies import Body
from orchestrator.http.routing import Routes
from orchestrator.http.state import retrieval_for
from service_kit.access import Access

routes = Routes("search")


class _Query(Body):
    model_config = ConfigDict(use_attribute_docstrings=True)

    query: str
    top_k: int = Field(0, ge=0, lt=2**32)
    """The most results to return. 0 means 10 for search, and all for rank."""
    mode: chaja.Mode = "hybrid"
    rerank: bool = False
    """Re-order the leading candidates with the cross-encoder."""
    dynamic_top_k: bool = False
    """Let the scores decide how many of the top_k are worth returning, possibly none."""


class SearchBody(_Query):
    collection: str
    where: dict[str, Any] | None = None
    """A metadata filter in Chroma's `where` dialect, applied before ranking."""


class RankBody(_Query):
    items: list[chaja.Item] = Field(fail_fast=True)


class Collections(BaseModel):
    collections: list[chaja.Collection]


@routes.post("/v1/search", Access.READ)
async def search(request: web.Request, body: SearchBody) -> chaja.SearchResult:
    """Find the documents that best answer a query."""
    return await retrieval_for(request).search(**vars(body))


@routes.post("/v1/rank", Access.READ, limits.BATCH_BODY_BYTES)
async def rank(request: web.Request, body: RankBody) -> chaja.RankResult:
    """Order your own items by relevance to a query."""
    return await retrieval_for(request).rank(**vars(body))


@routes.get("/v1/collections")
async def list_collections(request: web.Request) -> Collections:
    """List the collections."""
    return Collections(collections=await retrieval_for(request).list_collections())
