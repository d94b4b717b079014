"""The items of Rank and WarmItems, checked and then embedded or found in the cache."""

from collections.abc import Sequence
from typing import Any

from chaja import limits
from chaja.v1 import retrieval_pb2 as pb
from embed_service import bulk
from embed_service.retrieval.index.items import Items
from embed_service.rpc.checks import check_count, check_ids, check_text
from embed_service.rpc.documents import to_metadata, to_phrasings
from embed_service.search.item_cache import Content, ItemCache

# A list up to this size is read in a few milliseconds at most.
INLINE_BYTES = 128 * 1024

_NO_METADATA: dict[str, Any] = {}


async def ranked(request: pb.RankRequest, cache: ItemCache) -> Items:
    """Clears the request's other fields: what is left identifies the list."""
    for field, _ in request.ListFields():
        if field.name != "items":
            request.ClearField(field.name)  # type: ignore[arg-type]
    key = request.SerializeToString()

    async def read() -> Items:
        messages = request.items[:]
        ids = [item.id for item in messages]
        check_ids("items", ids)
        contents = await _contents(messages, len(key))
        metadata = [_NO_METADATA] * len(ids)
        if any(item.HasField("metadata") for item in messages):
            metadata = await bulk.collect(
                to_metadata(f"items[{index}]", item.metadata) for index, item in enumerate(messages)
            )
        return Items(ids, await cache.get(contents), metadata)

    return await cache.get_list(key, read)


async def warm(request: pb.WarmItemsRequest, cache: ItemCache) -> None:
    check_count("items", len(request.items), limits.RANK_ITEMS)
    await cache.get(await _contents(request.items[:], request.ByteSize()))


async def _contents(items: Sequence[pb.Item], size: int) -> list[Content]:
    contents = map(_content, range(len(items)), items)
    return list(contents) if size <= INLINE_BYTES else await bulk.collect(contents)


def _content(index: int, item: pb.Item) -> Content:
    title, text = item.title, item.text
    if len(title) + len(text) > limits.TEXT_CHARS or not (title.strip() or text.strip()):
        check_text(f"items[{index}]", title + text, limits.TEXT_CHARS)
    if not item.phrasings:
        return title, text
    return title, text, *to_phrasings(f"items[{index}]", item.phrasings)
