"""Remembers each ranked item's vectors and terms by its content."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, pairwise

from chaja import Role
from embed_service import bulk
from embed_service.metrics import CACHE
from embed_service.models.embedder import Embedder
from embed_service.retrieval.analysis import analyse, analyse_phrasings
from embed_service.retrieval.index.arrays import Floats
from embed_service.retrieval.index.items import Analysed, Item
from embed_service.retrieval.index.postings import Keywords
from embed_service.retrieval.text.passages import Passage, readable, split

# A title, a text and any phrasings.
Content = tuple[str, str, *tuple[str, ...]]

# About 16,000 short listings.
ITEM_CACHE_BYTES = 64 * 1024 * 1024

_UNPHRASED = Analysed(analyse_phrasings(()), b"")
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
        passages = await bulk.collect(split(title, text, self._embedder) for title, text, *_ in contents)
        # Analysis holds the interpreter, which the model hardly needs, so the two run side by side.
        analysing = asyncio.create_task(bulk.collect(map(_keywords, contents)))
        try:
            vectors = await self._embed([[passage.text for passage in own] for own in passages], "passage")
            phrasings = await bulk.collect([readable(each) for each in content[2:]] for content in contents)
            phrasing_vectors = await self._embed(phrasings, "query")
            keywords = await analysing
        finally:
            analysing.cancel()
        return await bulk.collect(map(_item, contents, passages, keywords, vectors, phrasing_vectors))

    async def _embed(self, groups: list[list[str]], role: Role) -> Iterator[Floats]:
        vectors = await self._embedder.embed([text for group in groups for text in group], role)
        return (vectors[start:end] for start, end in pairwise(accumulate(map(len, groups), initial=0)))

    def _keep(self, content: Content, item: Item) -> None:
        if content not in self._items:
            self._items[content] = item
            self.size += item.size
        while self.size > self._capacity:
            self.size -= self._items.popitem(last=False)[1].size


def _keywords(content: Content) -> tuple[Keywords, Keywords | None]:
    title, text, *phrasings = content
    return analyse(title, text), analyse_phrasings(phrasings) if phrasings else None


def _item(
    content: Content,
    passages: list[Passage],
    keywords: tuple[Keywords, Keywords | None],
    vectors: Floats,
    phrasing_vectors: Floats,
) -> Item:
    title, text, *phrasings = content
    own = Analysed.of(keywords[0], vectors)
    phrased = Analysed.of(keywords[1], phrasing_vectors) if keywords[1] else _UNPHRASED
    return Item.of(title, text, phrasings, tuple((each.start, each.end) for each in passages), own, phrased)
