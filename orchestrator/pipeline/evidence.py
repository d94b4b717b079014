"""The sections that a turn may answer from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import chaja
from orchestrator.claude.requests import as_json
from orchestrator.pipeline import search
from orchestrator.pipeline.turn import Turn
from orchestrator.reply import Reply
from orchestrator.text import estimate_tokens, squash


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
    # The whole collection as a prompt's prefix; empty for search results.
    whole: str = ""
    # What was searched for, and the sections that match it well enough to be quoted without Claude.
    query: str = ""
    relevant: list[Section] = field(default_factory=list)
    matches_well: bool = False


class WholeCollection:
    """A collection's every document, kept for as long as its revision stands."""

    def __init__(self) -> None:
        self._revision = ""
        self._evidence: Evidence | None = None

    async def get(self, turn: Turn) -> Evidence | None:
        """None if it is past the budget."""
        revision = (await turn.retrieval().get_collection(turn.config.collection)).revision
        if revision != self._revision:
            self._revision, self._evidence = await self._read(turn)
        turn.revision = turn.revision or self._revision
        return self._evidence

    async def _read(self, turn: Turn) -> tuple[str, Evidence | None]:
        page = await turn.retrieval().list_documents(turn.config.collection)
        revision, sections, tokens = page.revision, [], 0
        while page.revision == revision:
            added = [Section(each.id, each.title, each.text) for each in page.documents]
            sections += added
            tokens += sum(estimate_tokens(as_json(section.for_prompt())) for section in added)
            if tokens > turn.config.retrieval.budget_tokens:
                return revision, None
            if not page.next_page_token:
                return revision, Evidence(sections, as_json({"sections": [s.for_prompt() for s in sections]}))
            page = await turn.retrieval().list_documents(
                turn.config.collection, page_token=page.next_page_token
            )
        # It changed between two pages, and half of each version is neither.
        return await self._read(turn)


async def first_look(turn: Turn, topic: str | None = None) -> Evidence:
    if turn.config.retrieval.whole_policy:
        return await _widest(turn)
    return await top_sections(turn, turn.config.retrieval.top_k, topic)


async def second_look(turn: Turn, first: Evidence) -> Evidence | None:
    """None if there is nothing more to show."""
    if not turn.config.retrieval.second_look or turn.config.retrieval.whole_policy:
        return None
    wider = await _widest(turn)
    seen = {(section.id, section.text) for section in first.sections}
    return wider if any((section.id, section.text) not in seen for section in wider.sections) else None


async def top_sections(turn: Turn, count: int, topic: str | None = None) -> Evidence:
    with turn.timed("retrieval"):
        found = await search.find(turn, count, topic)
    narrowing = turn.config.retrieval.profile_filter
    labels = [narrowing.field] if narrowing else []
    sections = [
        Section(
            hit.id, hit.title, hit.text, {key: hit.metadata[key] for key in labels if key in hit.metadata}
        )
        for hit in found.hits
    ]
    relevant = [section for section in sections if section.id in found.relevant]
    return Evidence(sections, query=found.query, relevant=relevant, matches_well=found.matches_well)


def unavailable(turn: Turn, error: chaja.ChajaError) -> Reply:
    missing = isinstance(error, chaja.NotFound)
    problem = f"the collection {turn.config.collection} does not exist" if missing else type(error).__name__
    turn.survived("retrieval", f"retrieval failed: {problem}")
    return turn.fixed_reply("retrieval_unavailable")


async def _widest(turn: Turn) -> Evidence:
    settings = turn.config.retrieval
    if not settings.profile_filter:
        with turn.timed("retrieval"):
            if whole := await turn.assistant.whole_collection.get(turn):
                return whole
    return await top_sections(turn, max(settings.wide_top_k, settings.top_k))
