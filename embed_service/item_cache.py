"""Remembers each ranked item's vectors and terms by its content."""

import asyncio
from collections import OrderedDict
from collections.abc import Sequence

from embed_service.metrics import CACHE
from embed_service.models.embedder import Embedder
from embed_service.retrieval.documents import Document
from embed_service.retrieval.items import Item
from embed_service.retrieval.keywords import extract
from embed_service.retrieval.passages import split

# A title and a text.
Content = tuple[str, str]

# About 16,000 short listings.
ITEM_CACHE_BYTES = 64 * 1024 * 1024

_HITS, _MISSES = (CACHE.labels("items", result) for result in ("hit", "miss"))


class ItemCache:
    """Least recently used. Only the event loop touches it."""

    def __init__(self, embedder: Embedder, capacity: int = ITEM_CACHE_BYTES) -> None:
        self._embedder = embedder
        self._capacity = capacity
        # Not cachetools, whose look-ups would be a large part of a Rank over known items.
        self._items: OrderedDict[Content, Item] = OrderedDict()
        self.size = 0

    async def get(self, contents: Sequence[Content]) -> list[Item]:
        found = {content: item for content in contents if (item := self._items.get(content))}
        for content in found:
            self._items.move_to_end(content)
        _HITS.inc(len(found))
        if missing := [content for content in dict.fromkeys(contents) if content not in found]:
            _MISSES.inc(len(missing))
            for content, item in zip(missing, await self._build(missing), strict=True):
                found[content] = item
                self._keep(content, item)
        return [found[content] for content in contents]

    async def _build(self, contents: Sequence[Content]) -> list[Item]:
        # A busy service refuses before any work is spent.
        self._embedder.scheduler.admit(self._embedder.scheduler.bulk)
        passages = await asyncio.to_thread(lambda: [split(*content, self._embedder) for content in contents])
        vectors, keywords = await asyncio.gather(
            self._embedder.embed([passage.text for own in passages for passage in own], "passage"),
            asyncio.to_thread(lambda: [extract(*content) for content in contents]),
        )
        items = []
        for (title, text), own, terms in zip(contents, passages, keywords, strict=True):
            spans = tuple((passage.start, passage.end) for passage in own)
            # A copy, or one item would keep the whole batch's vectors alive.
            items.append(Item(Document(title, text, spans, vectors[: len(own)].copy()), terms))
            vectors = vectors[len(own) :]
        return items

    def _keep(self, content: Content, item: Item) -> None:
        if content not in self._items:
            self._items[content] = item
            self.size += item.size
        while self.size > self._capacity:
            self.size -= self._items.popitem(last=False)[1].size
