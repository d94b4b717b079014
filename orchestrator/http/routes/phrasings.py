"""Phrasings that Claude writes: for one item, or for a stored collection."""

import asyncio
from typing import Self

from aiohttp import web
from pydantic import BaseModel, Field, model_validator

from chaja import limits
from orchestrator.desk.phrasings import prompt
from orchestrator.desk.phrasings.writer import CALLS_IN_FLIGHT, Batch
from orchestrator.errors import ApiError, ClaudeFailure
from orchestrator.http.bodies import Body
from orchestrator.http.routing import Routes
from orchestrator.http.state import PHRASINGS, desk_for, retrieval_for
from orchestrator.reply import Usage
from orchestrator.text import clean

routes = Routes("phrasings")


class ItemToPhrase(Body):
    title: str = Field("", max_length=limits.TITLE_CHARS)
    text: str = Field("", max_length=limits.TEXT_CHARS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not clean(self.title + self.text):
            raise ValueError("give a title or a text")
        return self


class ItemPhrasings(BaseModel):
    phrasings: list[str]
    usage: Usage


class PhrasingsBacklog(BaseModel, use_attribute_docstrings=True):
    documents: int
    """Those without written phrasings."""
    characters: int
    model: str
    estimated_usd: prompt.Estimate | None
    """Null if the model's price is unknown."""


class BatchBody(Body):
    # Half of the calls in flight, so that items being listed meanwhile do not wait.
    documents: int = Field(CALLS_IN_FLIGHT // 2, ge=1, le=CALLS_IN_FLIGHT // 2)


@routes.post("/v1/phrasings")
async def phrase_item(request: web.Request, body: ItemToPhrase) -> ItemPhrasings:
    """Have Claude write other ways to ask for an item. Nothing is stored."""
    usage = Usage()
    try:
        phrasings = await request.app[PHRASINGS].write_one(None, clean(body.title), clean(body.text), usage)
    except ClaudeFailure as failure:
        raise ApiError(502, f"Claude wrote no phrasings ({failure})") from None
    return ItemPhrasings(phrasings=phrasings, usage=usage)


@routes.get("/v1/collections/{collection}/phrasings")
async def get_phrasings_backlog(request: web.Request, collection: str) -> PhrasingsBacklog:
    """How many documents have no written phrasings, and what writing them would cost."""
    config = request.app[PHRASINGS].config_for(collection)
    waiting = await retrieval_for(request).claim_unphrased(collection)
    return PhrasingsBacklog(
        documents=waiting.documents,
        characters=waiting.characters,
        model=config.models.small,
        estimated_usd=prompt.estimate(config, waiting.documents, waiting.characters),
    )


@routes.post("/v1/collections/{collection}/phrasings")
async def write_phrasings(request: web.Request, collection: str, body: BatchBody) -> Batch:
    """Write and store the phrasings of the next few documents. Repeat until none is claimed."""
    # What has been paid for is stored even if the caller leaves.
    writing = asyncio.create_task(request.app[PHRASINGS].write_batch(collection, body.documents))
    desk_for(request).tasks.start(asyncio.wait([writing]), must_finish=True)
    return await asyncio.shield(writing)
