"""The sections that Claude may answer from: the best few first, and more on a second look."""

from dataclasses import replace

from orchestrator.claude.requests import as_json
from orchestrator.pipeline.evidence import search
from orchestrator.pipeline.evidence.retriever import Evidence, Overview, Retriever, Section
from orchestrator.text import estimate_tokens

_TITLES = 60
_TITLE_CHARS = 60


async def first_look(retriever: Retriever, topic: str | None = None) -> Evidence:
    settings = retriever.config.retrieval
    with retriever.trace.timed("retrieval"):
        return await (_widest(retriever) if settings.whole_policy else _top(retriever, settings.top_k, topic))


async def second_look(retriever: Retriever, first: Evidence) -> Evidence | None:
    """None if there is nothing more to show."""
    settings = retriever.config.retrieval
    if not settings.second_look or settings.whole_policy:
        return None
    with retriever.trace.timed("retrieval"):
        wider = await _widest(retriever)
    seen = {(section.id, section.text) for section in first.sections}
    return wider if any((section.id, section.text) not in seen for section in wider.sections) else None


async def _top(retriever: Retriever, count: int, topic: str | None = None) -> Evidence:
    found = await search.best(retriever, count, topic)
    return replace(found, prefix=(await _overview(retriever, found.revision)).outline)


async def _widest(retriever: Retriever) -> Evidence:
    settings, overview = retriever.config.retrieval, await _overview(retriever, await retriever.revision())
    return overview.whole or await _top(retriever, max(settings.wide_top_k, settings.top_k))


async def _overview(retriever: Retriever, revision: str) -> Overview:
    # A profile may see only some of the sections, so it gets neither all of them nor their titles.
    if retriever.config.retrieval.profile_filter:
        return Overview()
    if retriever.collection.overview.revision != revision:
        retriever.collection.overview = await _read_overview(retriever)
    return retriever.collection.overview


async def _read_overview(retriever: Retriever) -> Overview:
    """Reads the documents until they end or pass the token budget."""
    name, budget = retriever.config.collection, retriever.config.retrieval.budget_tokens
    page = await retriever.client().list_documents(name)
    revision, sections, tokens = page.revision, list[Section](), 0
    while page.revision == revision:
        added = [Section(each.id, each.title, each.text) for each in page.documents]
        sections += added
        tokens += sum(estimate_tokens(as_json(section.for_prompt())) for section in added)
        if tokens > budget or not page.next_page_token:
            whole = as_json({"sections": [section.for_prompt() for section in sections]})
            fitting = Evidence(sections, revision, whole, is_whole=True) if tokens <= budget else None
            return Overview(revision, _outline(name, sections, bool(page.next_page_token)), fitting)
        page = await retriever.client().list_documents(name, page_token=page.next_page_token)
    # The collection changed between two pages, so start again.
    return await _read_overview(retriever)


def _outline(name: str, sections: list[Section], has_more: bool) -> str:
    titles = list(dict.fromkeys((section.title or section.text)[:_TITLE_CHARS] for section in sections))
    more = {"more_titles": "many others are not listed"} if has_more or len(titles) > _TITLES else {}
    return as_json({"collection": name, "section_titles": titles[:_TITLES], **more})
