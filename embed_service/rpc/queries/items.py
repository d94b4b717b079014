"""The items of Rank and WarmItems, checked and then embedded or found in the cache."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from chaja import limits
from chaja.v1 import retrieval_pb2 as pb
from embed_service import bulk
from embed_service.retrieval.index.items import Items
from embed_service.rpc.checks import check_count, check_ids, check_text
from embed_service.rpc.documents import to_metadata, to_phrasings
from embed_service.search.item_cache import Content, ItemCache

T = TypeVar("T")

# Items of up to this size in all are read in a few milliseconds at most.
INLINE_BYTES = 16 * 1024
# About 16,000 short listings.
REMEMBERED_BYTES = 16 * 1024 * 1024

_NO_METADATA: dict[str, Any] = {}


class _Checked(NamedTuple):
    id: str
    content: Content
    metadata: dict[str, Any]


class ItemReader:
    """Backends send the same items in call after call, so each is remembered by its bytes on the wire."""

    def __init__(self, cache: ItemCache) -> None:
        self._cache = cache
        self._checked: dict[bytes, _Checked] = {}
        self._size = 0

    async def ranked(self, messages: Sequence[pb.Item]) -> Items:
        keys = [message.SerializeToString() for message in messages]
        found = list(map(self._checked.get, keys))
        if not all(found):
            new = [index for index, each in enumerate(found) if not each]
            size = sum(len(keys[index]) for index in new)
            read = await _listed((_check(index, messages[index]) for index in new), size)
            for index, each in zip(new, read, strict=True):
                found[index] = each
                self._remember(keys[index], each)
        checked = list(filter(None, found))
        ids = [each.id for each in checked]
        check_ids("items", ids)
        items = await self._cache.get([each.content for each in checked])
        return Items(ids, items, [each.metadata for each in checked])

    async def warm(self, request: pb.WarmItemsRequest) -> None:
        check_count("items", len(request.items), limits.RANK_ITEMS)
        contents = map(_content, range(len(request.items)), request.items)
        await self._cache.get(await _listed(contents, request.ByteSize()))

    def _remember(self, key: bytes, checked: _Checked) -> None:
        # Reading an item again is cheap, so it is not worth tracking which ones are in use.
        if self._size > REMEMBERED_BYTES:
            self._checked.clear()
            self._size = 0
        self._checked[key] = checked
        # Roughly what Python's objects take.
        self._size += 500 + len(key) * (8 if checked.metadata else 3)


async def _listed(work: Iterator[T], size: int) -> list[T]:
    return list(work) if size <= INLINE_BYTES else await bulk.collect(work)


def _check(index: int, item: pb.Item) -> _Checked:
    content = _content(index, item)
    metadata = to_metadata(f"items[{index}]", item.metadata) if item.HasField("metadata") else _NO_METADATA
    return _Checked(item.id, content, metadata)


def _content(index: int, item: pb.Item) -> Content:
    title, text = item.title, item.text
    if len(title) + len(text) > limits.TEXT_CHARS or not (title.strip() or text.strip()):
        check_text(f"items[{index}]", title + text, limits.TEXT_CHARS)
    if not item.phrasings:
        return title, text
    return title, text, *to_phrasings(f"items[{index}]", item.phrasings)
