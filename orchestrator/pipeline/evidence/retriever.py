"""An assistant's collection, as one turn reaches it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import chaja
from orchestrator.config.schema import AssistantConfig
from orchestrator.pipeline.trace import Deadline, Trace
from orchestrator.pipeline.turn import TurnInput, fixed_reply
from orchestrator.reply import Reply
from orchestrator.text import squash
from service_kit.logs import request_id

_CALL_SECONDS = 10.0
# A reranked search costs twenty plain ones, so under load the rest get the plain order and do not queue.
_RERANKS_IN_FLIGHT = 4


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    text: str
    labels: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def squashed(self) -> str:
        return squash(self.title + self.text)

    def for_prompt(self) -> dict[str, Any]:
        labels = {"applies_to": self.labels} if self.labels else {}
        return {"id": self.id, "title": self.title, **labels, "text": self.text}


@dataclass(frozen=True, slots=True)
class Evidence:
    sections: list[Section]
    # The collection's revision when they were read.
    revision: str = ""
    # The start of the prompt, which Claude caches: the collection's titles, or the whole of it.
    prefix: str = ""
    is_whole: bool = False


@dataclass(frozen=True, slots=True)
class Overview:
    revision: str = ""
    outline: str = ""
    # None if the documents are past the token budget.
    whole: Evidence | None = None


class Collection:
    """What an assistant's turns share."""

    def __init__(self, client: chaja.AsyncClient) -> None:
        self.client = client
        self.rerank_slots = asyncio.Semaphore(_RERANKS_IN_FLIGHT)
        self.overview = Overview()


@dataclass(frozen=True, slots=True)
class Retriever:
    config: AssistantConfig
    collection: Collection
    asked: TurnInput
    deadline: Deadline
    trace: Trace
    # A question that stands by itself, to search for in place of the message and its history.
    query: str = ""

    def client(self, share: float = 1.0) -> chaja.AsyncClient:
        """The embedding service's client, for a call that may take this share of the time left."""
        seconds = min(self.deadline.seconds_left, _CALL_SECONDS) * share
        return self.collection.client.with_options(timeout=seconds, request_id=request_id.get() or None)

    async def revision(self) -> str:
        return (await self.client().get_collection(self.config.collection)).revision

    def unavailable(self, error: chaja.ChajaError) -> Reply:
        """Logs the failure, and gives the reply for it."""
        missing = f"the collection {self.config.collection} does not exist"
        problem = missing if isinstance(error, chaja.NotFound) else type(error).__name__
        self.trace.step_failed("retrieval", f"retrieval failed: {problem}")
        return fixed_reply(self.config, "retrieval_unavailable")
