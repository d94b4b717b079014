"""The sections that a turn may answer from: the best few first, and more on a second look."""

from orchestrator.claude.requests import as_json
from orchestrator.pipeline.evidence import search
from orchestrator.pipeline.evidence.retriever import Evidence, Retriever, Section
from orchestrator.text import estimate_tokens


async def first_look(retriever: Retriever, topic: str | None = None) -> Evidence:
    settings = retriever.config.retrieval
    if settings.whole_policy:
        return await _widest(retriever)
    return await top_sections(retriever, settings.top_k, topic)


async def second_look(retriever: Retriever, first: Evidence) -> Evidence | None:
    """None if there is nothing more to show."""
    settings = retriever.config.retrieval
    if not settings.second_look or settings.whole_policy:
        return None
    wider = await _widest(retriever)
    seen = {(section.id, section.text) for section in first.sections}
    return wider if any((section.id, section.text) not in seen for section in wider.sections) else None


async def top_sections(retriever: Retriever, count: int, topic: str | None = None) -> Evidence:
    with retriever.trace.timed("retrieval"):
        found = await search.find(retriever, count, topic)
    narrowing = retriever.config.retrieval.profile_filter
    labels = [narrowing.field] if narrowing else []
    sections = [
        Section(
            hit.id, hit.title, hit.text, {key: hit.metadata[key] for key in labels if key in hit.metadata}
        )
        for hit in found.hits
    ]
    relevant = [section for section in sections if section.id in found.relevant]
    return Evidence(
        sections, found.revision, query=found.query, relevant=relevant, matches_well=found.matches_well
    )


async def _widest(retriever: Retriever) -> Evidence:
    settings, kept = retriever.config.retrieval, retriever.collection
    if not settings.profile_filter:
        with retriever.trace.timed("retrieval"):
            if await retriever.revision() != kept.whole_revision:
                kept.whole_revision, kept.whole = await _read_whole(retriever)
        if kept.whole:
            return kept.whole
    return await top_sections(retriever, max(settings.wide_top_k, settings.top_k))


async def _read_whole(retriever: Retriever) -> tuple[str, Evidence | None]:
    """The revision, and every document unless they are past the token budget."""
    config = retriever.config
    page = await retriever.client().list_documents(config.collection)
    revision, sections, tokens = page.revision, [], 0
    while page.revision == revision:
        added = [Section(each.id, each.title, each.text) for each in page.documents]
        sections += added
        tokens += sum(estimate_tokens(as_json(section.for_prompt())) for section in added)
        if tokens > config.retrieval.budget_tokens:
            return revision, None
        if not page.next_page_token:
            whole = as_json({"sections": [section.for_prompt() for section in sections]})
            return revision, Evidence(sections, revision, whole)
        page = await retriever.client().list_documents(config.collection, page_token=page.next_page_token)
    # The collection changed between two pages, so start again.
    return await _read_whole(retriever)
