"""Remembers each ranked item's vectors and terms by its content."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Sequence
from itertools import compress

from cachetools import LRUCache

from embed_service.metrics import CACHE
from embed_service.models.embedder import Embedder
from embed_service.retrieval.analysis import analyse
from embed_service.retrieval.index.items import Item, Items
from embed_service.retrieval.text.passages import split

# A title and a text.
Content = tuple[str, str]

# About 16,000 short listings.
ITEM_CACHE_BYTES = 64 * 1024 * 1024
# About a dozen lists of 300 short listings.
LIST_CACHE_BYTES = 16 * 1024 * 1024

_HITS, _MISSES = (CACHE.labels("items", result) for result in ("hit", "miss"))


class ItemCache:
    """Least recently used. Only the event loop touches it."""

    def __init__(self, embedder: Embedder, capacity: int = ITEM_CACHE_BYTES) -> None:
        self._embedder = embedder
        self._capacity = capacity
        # Not cachetools, whose look-ups would be a large part of a Rank over known items.
        self._items: OrderedDict[Content, Item] = OrderedDict()
        self.size = 0
        self._lists: LRUCache[bytes, tuple[Items, int]] = LRUCache(LIST_CACHE_BYTES, lambda kept: kept[1])

    async def get_list(self, key: bytes, read: Callable[[], tuple[list[str], list[Content]]]) -> Items:
        """Backends rank one feed for query after query, so a recent list is not even read again."""
        if kept := self._lists.get(key):
            _HITS.inc(len(kept[0].ids))
            return kept[0]
        ids, contents = read()
        items = Items(ids, await self.get(contents))
        if (size := len(key) + items.size) <= LIST_CACHE_BYTES:
            self._lists[key] = items, size
        return items

    async def get(self, contents: Sequence[Content]) -> list[Item]:
        known = list(map(self._items.get, contents))
        for content in compress(contents, known):
            self._items.move_to_end(content)
        found = list(filter(None, known))
        _HITS.inc(len(found))
        if len(found) == len(contents):
            return found
        missing = list({content: None for content, item in zip(contents, known, strict=True) if not item})
        _MISSES.inc(len(missing))
        built = dict(zip(missing, await self._build(missing), strict=True))
        for content, item in built.items():
            self._keep(content, item)
        return [item or built[content] for content, item in zip(contents, known, strict=True)]

    async def _build(self, contents: Sequence[Content]) -> list[Item]:
        # A busy service refuses before any work is spent.
        self._embedder.scheduler.admit(self._embedder.scheduler.bulk)
        passages = await asyncio.to_thread(lambda: [split(*content, self._embedder) for content in contents])
        vectors, keywords = await asyncio.gather(
            self._embedder.embed([passage.text for own in passages for passage in own], "passage"),
            asyncio.to_thread(lambda: [analyse(*content) for content in contents]),
        )
        items = []
        for (title, text), own, terms in zip(contents, passages, keywords, strict=True):
            spans = tuple((passage.start, passage.end) for passage in own)
            items.append(Item.of(title, text, spans, vectors[: len(own)], terms))
            vectors = vectors[len(own) :]
        return items

    def _keep(self, content: Content, item: Item) -> None:
        if content not in self._items:
            self._items[content] = item
            self.size += item.size
        while self.size > self._capacity:
            self.size -= self._items.popitem(last=False)[1].size
