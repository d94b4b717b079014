"""Remembers each ranked item's vectors and terms by its content."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from itertools import accumulate, compress, pairwise

from cachetools import LRUCache

from chaja import Role
from embed_service import bulk
from embed_service.metrics import CACHE
from embed_service.models.embedder import Embedder
from embed_service.retrieval.analysis import analyse, analyse_phrasings
from embed_service.retrieval.index.arrays import Floats
from embed_service.retrieval.index.items import Analysed, Item, Items
from embed_service.retrieval.text.passages import Passage, readable, split

# A title, a text and any phrasings.
Content = tuple[str, str, *tuple[str, ...]]

# About 16,000 short listings.
ITEM_CACHE_BYTES = 64 * 1024 * 1024
# About a dozen lists of 300 short listings.
LIST_CACHE_BYTES = 16 * 1024 * 1024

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
        self._lists: LRUCache[bytes, tuple[Items, int]] = LRUCache(LIST_CACHE_BYTES, lambda kept: kept[1])

    async def get_list(self, key: bytes, read: Callable[[], Awaitable[Items]]) -> Items:
        """Backends rank one feed for query after query, so a recent list is not even read again."""
        if kept := self._lists.get(key):
            _HITS.inc(len(kept[0].ids))
            return kept[0]
        items = await read()
        # The key's size stands in for that of the ids and the metadata too.
        if (size := 3 * len(key) + items.size) <= LIST_CACHE_BYTES:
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
        passages = await bulk.collect(split(title, text, self._embedder) for title, text, *_ in contents)
        texts = [[passage.text for passage in own] for own in passages]
        phrasings = await bulk.collect([readable(each) for each in content[2:]] for content in contents)
        vectors = await self._embed(texts, "passage"), await self._embed(phrasings, "query")
        return await bulk.collect(map(_item, contents, passages, *vectors))

    async def _embed(self, groups: list[list[str]], role: Role) -> Iterator[Floats]:
        vectors = await self._embedder.embed([text for group in groups for text in group], role)
        return (vectors[start:end] for start, end in pairwise(accumulate(map(len, groups), initial=0)))

    def _keep(self, content: Content, item: Item) -> None:
        if content not in self._items:
            self._items[content] = item
            self.size += item.size
        while self.size > self._capacity:
            self.size -= self._items.popitem(last=False)[1].size


def _item(content: Content, passages: list[Passage], vectors: Floats, phrasing_vectors: Floats) -> Item:
    title, text, *phrasings = content
    own = Analysed.of(analyse(title, text), vectors)
    phrased = Analysed.of(analyse_phrasings(phrasings), phrasing_vectors) if phrasings else _UNPHRASED
    return Item.of(title, text, phrasings, tuple((each.start, each.end) for each in passages), own, phrased)
