"""Checks the fields of Search, Rank and Suggest, and turns them into the searcher's request."""

import math
from collections.abc import Sequence

from chaja import InvalidRequest, Mode, Near, Recent, limits
from chaja.structs import from_struct
from chaja.v1 import retrieval_pb2 as pb
from embed_service.retrieval.index import filters
from embed_service.rpc.checks import check_count, check_length, check_text
from embed_service.search.request import Request

DEFAULT_TOP_K = 10
DEFAULT_HALF_LIFE_DAYS = 7
# Reading a filter takes time, so a huge one is refused unread.
FILTER_BYTES = 512 * 1024

_MODES: dict[int, Mode] = {
    pb.SEARCH_MODE_UNSPECIFIED: "hybrid",
    pb.SEARCH_MODE_HYBRID: "hybrid",
    pb.SEARCH_MODE_VECTOR: "vector",
    pb.SEARCH_MODE_KEYWORD: "keyword",
}


def of_search(message: pb.SearchRequest) -> Request:
    _check_at_most("top_k", message.top_k, limits.TOP_K)
    request = _shared(message, message.top_k or DEFAULT_TOP_K, _ids(message.ids))
    request.is_stored, request.listings, request.distinct = True, message.listings, message.distinct
    return request


def of_rank(message: pb.RankRequest) -> Request:
    check_count("items", len(message.items), limits.RANK_ITEMS)
    request = _shared(message, min(message.top_k or limits.RANK_ITEMS, len(message.items)))
    request.listings = message.listings or not message.HasField("listings")
    return request


def of_suggest(message: pb.SuggestRequest) -> Request:
    check_length("query", message.query, limits.SUGGEST_CHARS)
    _check_at_most("top_k", message.top_k, limits.SUGGESTIONS)
    return Request(
        message.query, message.top_k or DEFAULT_TOP_K, where=_where(message), ids=_ids(message.ids)
    )


def _shared(message: pb.SearchRequest | pb.RankRequest, top_k: int, ids: Sequence[str] = ()) -> Request:
    has = message.HasField
    check_length("query", message.query, limits.QUERY_CHARS)
    check_length("similar_to", message.similar_to, limits.ID_CHARS)
    _check_at_most("offset", message.offset, limits.OFFSET)
    if message.mode not in _MODES:
        raise InvalidRequest(f"mode {message.mode} is unknown")
    request = Request(
        "" if message.query.isspace() else message.query,
        top_k,
        mode=_MODES[message.mode],
        rerank=message.rerank,
        dynamic_top_k=message.dynamic_top_k,
        use_phrasings=message.use_phrasings or not has("use_phrasings"),
        matches_only=message.matches_only if has("matches_only") else bool(message.sort or message.facets),
        highlights=message.highlights,
        offset=message.offset,
        similar_to=message.similar_to,
        where=_where(message),
        ids=ids,
        sort=_sort(message.sort) if message.sort else (),
        facets=_facets(message.facets) if message.facets else (),
        recent=_recent(message.recent) if has("recent") else None,
        near=_near(message.near) if has("near") else None,
    )
    if request.text and request.similar_to:
        raise InvalidRequest("similar_to takes the place of a query; send only one of them")
    if not (request.text or request.similar_to or request.ids or request.keys()):
        raise InvalidRequest("query is empty; to browse without one, send a filter, a sort or facets")
    return request


def _where(message: pb.SearchRequest | pb.RankRequest | pb.SuggestRequest) -> filters.Filter | None:
    if not message.HasField("where"):
        return None
    if not message.where.fields:
        # Node's proto-loader sends a plain object as an empty Struct, which must not match everything.
        raise InvalidRequest(
            "where is present but empty; leave it out to search everything, "
            "or check that your client builds a google.protobuf.Struct and not a plain object"
        )
    if (size := message.where.ByteSize()) > FILTER_BYTES:
        raise InvalidRequest(f"where has {size:,} bytes; the limit is {FILTER_BYTES:,}")
    return filters.parse(from_struct(message.where))


def _ids(ids: Sequence[str]) -> list[str]:
    check_count("ids", len(ids), limits.SEARCH_IDS)
    return list(ids)


def _sort(entries: Sequence[str]) -> list[tuple[str, bool]]:
    check_count("sort keys", len(entries), limits.SORT_KEYS)
    keys = []
    for index, entry in enumerate(entries):
        key, _, direction = entry.rpartition(":")
        if not key or direction not in ("asc", "desc"):
            raise InvalidRequest(f"sort[{index}] must be like price:asc or price:desc, not {entry[:60]!r}")
        keys.append((_key(f"sort[{index}]", key), direction == "desc"))
    return keys


def _facets(keys: Sequence[str]) -> list[str]:
    check_count("facets", len(keys), limits.FACETS)
    return list(dict.fromkeys(_key(f"facets[{index}]", key) for index, key in enumerate(keys)))


def _recent(recent: pb.Recent) -> Recent:
    half_life = _amount("recent.half_life_days", recent.half_life_days)
    return Recent(_key("recent.key", recent.key), half_life or DEFAULT_HALF_LIFE_DAYS)


def _near(near: pb.Near) -> Near:
    for name, degrees, most in ("latitude", near.latitude, 90), ("longitude", near.longitude, 180):
        if not -most <= degrees <= most:
            raise InvalidRequest(f"near.{name} is {degrees:g}; it must be from -{most} to {most}")
    return Near(
        near.latitude,
        near.longitude,
        _amount("near.within_km", near.within_km),
        _amount("near.half_life_km", near.half_life_km),
        _key("near.latitude_key", near.latitude_key or "lat"),
        _key("near.longitude_key", near.longitude_key or "lng"),
    )


def _key(name: str, key: str) -> str:
    check_text(name, key, limits.ID_CHARS)
    return key


def _amount(name: str, amount: float) -> float:
    if not 0 <= amount < math.inf:
        raise InvalidRequest(f"{name} is {amount:g}; it must be a finite number, 0 or more")
    return amount


def _check_at_most(name: str, number: int, limit: int) -> None:
    if number > limit:
        raise InvalidRequest(f"{name} is {number:,}; the limit is {limit:,}")
