"""Search, rank and suggestions as JSON, for callers without gRPC. The embedding service checks the values."""

from typing import Annotated, Any

from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field

import chaja
from orchestrator import limits
from orchestrator.http.bodies import Body
from orchestrator.http.routing import Routes
from orchestrator.http.state import retrieval_for
from service_kit.access import Access

routes = Routes("search")

_Count = Annotated[int, Field(ge=0, lt=2**32)]
_Strings = Annotated[list[str], Field(fail_fast=True)]


class _Filtered(Body):
    model_config = ConfigDict(use_attribute_docstrings=True)

    where: dict[str, Any] | None = None
    """A metadata filter in Chroma's `where` dialect, applied before ranking."""


class _Query(_Filtered):
    query: str = ""
    """May be empty with `similar_to`, or to browse with a filter or a sort."""
    top_k: _Count = 0
    """The most results to return. 0 means 10 for search, and all for rank."""
    offset: _Count = 0
    """How many results to skip."""
    mode: chaja.Mode = "hybrid"
    rerank: bool = False
    """Re-order the leading candidates with the cross-encoder."""
    dynamic_top_k: bool = False
    """Let the scores decide how many of the top_k are worth returning, possibly none."""
    listings: bool | None = None
    """The rules for goods on sale, and the query's own conditions. Unless set, on for rank alone."""
    sort: _Strings = Field(default_factory=list)
    """Orders the matches by metadata keys, such as `price:asc`, or by `distance:asc` with `near`."""
    facets: _Strings = Field(default_factory=list)
    """Metadata keys whose values are counted over the matches."""
    matches_only: bool | None = None
    """Return only what `total` counts. Unless set, on with `sort` or `facets`."""
    recent: chaja.Recent | None = None
    near: chaja.Near | None = None
    highlights: bool = False
    """Report where the query's words stand in each result, as slices in Unicode code points."""
    similar_to: str = ""
    """In place of a query: the id of a document, or of one of the items."""
    use_phrasings: bool | None = None
    """Search the phrasings too. On unless set."""


class _InCollection(_Filtered):
    collection: str
    ids: _Strings | None = None
    """Only these documents count. An empty list finds nothing."""


class SearchBody(_Query, _InCollection):
    distinct: bool | None = None
    """Drop hits that repeat a better one."""


class RankBody(_Query):
    items: list[chaja.Item] = Field(fail_fast=True)


class SuggestBody(_InCollection):
    query: str
    """What has been typed so far. Its last word is completed."""
    top_k: _Count = 0
    """The most suggestions to return. 0 means 10."""


class Suggestions(BaseModel):
    suggestions: list[chaja.Suggestion]


@routes.post("/v1/search", Access.READ)
async def search(request: web.Request, body: SearchBody) -> chaja.SearchResult:
    """Find the documents that best answer a query."""
    return await retrieval_for(request).search(**vars(body))


@routes.post("/v1/rank", Access.READ, limits.BATCH_BODY_BYTES)
async def rank(request: web.Request, body: RankBody) -> chaja.RankResult:
    """Order your own items by relevance to a query."""
    return await retrieval_for(request).rank(**vars(body))


@routes.post("/v1/suggest", Access.READ)
async def suggest(request: web.Request, body: SuggestBody) -> Suggestions:
    """Complete what is being typed, from the words of the documents inside the filter."""
    return Suggestions(suggestions=await retrieval_for(request).suggest(**vars(body)))
