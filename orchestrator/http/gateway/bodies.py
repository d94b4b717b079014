"""The bodies of search and rank. The embedding service checks their contents, and its errors pass through."""

from typing import Any

from pydantic import ConfigDict, Field

import chaja
from orchestrator.http.bodies import Body

# Room for the longest query beside a filter of thousands of values.
SEARCH_BODY_BYTES = 512 * 1024
# 300 items of 2,000 Hangul syllables each, even when JSON escapes every one. gRPC takes more.
BATCH_BODY_BYTES = 4 * 1024 * 1024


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
