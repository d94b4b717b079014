"""Search, Rank and WarmItems: checks and wire conversion."""

import math
from collections.abc import Iterable, Sequence

from chaja import InvalidRequest, limits
from chaja.structs import from_struct
from chaja.v1 import retrieval_pb2 as pb
from embed_service.metrics import step
from embed_service.retrieval.index import filters
from embed_service.retrieval.index.snapshot import Snapshot
from embed_service.retrieval.ranking.fusion import Ranking
from embed_service.rpc.checks import check_count, check_ids, check_text
from embed_service.search.item_cache import Content
from embed_service.search.searcher import Mode, Request, Searcher

DEFAULT_TOP_K = 10
# Reading a filter takes time, so a huge one is refused unread.
FILTER_BYTES = 512 * 1024

_MODES: dict[int, Mode] = {
    pb.SEARCH_MODE_UNSPECIFIED: "hybrid",
    pb.SEARCH_MODE_HYBRID: "hybrid",
    pb.SEARCH_MODE_VECTOR: "vector",
    pb.SEARCH_MODE_KEYWORD: "keyword",
}


async def search(searcher: Searcher, snapshot: Snapshot, request: pb.SearchRequest) -> pb.SearchResponse:
    if request.top_k > limits.TOP_K:
        raise InvalidRequest(f"top_k is {request.top_k:,}; the limit is {limits.TOP_K:,}")
    question = _question(request, request.top_k or DEFAULT_TOP_K)
    (ranking, excerpts), corrected = await searcher.search(snapshot, question, _filter(request))

    response = pb.SearchResponse(corrected_query=corrected)
    for row, text in zip(ranking.rows.tolist(), excerpts, strict=True):
        record = snapshot.record(row)
        hit = response.hits.add(id=record.id, title=record.title, text=text, source=record.source)
        if record.metadata:
            hit.metadata.update(record.metadata)
    _set_scores(response.hits, ranking)
    return response


async def rank(searcher: Searcher, request: pb.RankRequest) -> pb.RankResponse:
    question = _question(request, request.top_k or len(request.items))
    check_count("items", len(request.items), limits.RANK_ITEMS)
    if not request.items:
        return pb.RankResponse()

    def read_items() -> tuple[list[str], list[Content]]:
        items = request.items[:]
        ids = [item.id for item in items]
        check_ids("items", ids)
        return ids, _contents(items)

    # Without its query, the request identifies the list of items.
    request.ClearField("query")
    with step("items"):
        items = await searcher.items.get_list(request.SerializeToString(), read_items)
    ranking, corrected = await searcher.rank(items, question)

    response = pb.RankResponse(corrected_query=corrected)
    _set_scores([response.items.add(id=items.ids[row]) for row in ranking.rows.tolist()], ranking)
    return response


async def warm_items(searcher: Searcher, request: pb.WarmItemsRequest) -> None:
    check_count("items", len(request.items), limits.RANK_ITEMS)
    await searcher.items.get(_contents(request.items))


def _question(request: pb.SearchRequest | pb.RankRequest, top_k: int) -> Request:
    check_text("query", request.query, limits.QUERY_CHARS)
    if request.mode not in _MODES:
        raise InvalidRequest(f"mode {request.mode} is unknown")
    return Request(request.query, top_k, _MODES[request.mode], request.rerank, request.dynamic_top_k)


def _set_scores(results: Sequence[pb.Hit | pb.RankedItem], ranking: Ranking) -> None:
    for result, score in zip(results, ranking.scores.tolist(), strict=True):
        result.score = score
    signals = [result.signals for result in results]
    for name in ("vector", "keyword", "coverage", "rerank"):
        if (values := getattr(ranking, name)) is not None:
            for each, value in zip(signals, values.tolist(), strict=True):
                # NaN marks the results that the reranker did not read.
                if not math.isnan(value):
                    setattr(each, name, value)


def _filter(request: pb.SearchRequest) -> filters.Filter | None:
    if not request.where.fields:
        return None
    if (size := request.where.ByteSize()) > FILTER_BYTES:
        raise InvalidRequest(f"where has {size:,} bytes; the limit is {FILTER_BYTES:,}")
    return filters.parse(from_struct(request.where))


def _contents(items: Iterable[pb.Item]) -> list[Content]:
    contents = [(item.title, item.text) for item in items]
    for index, (title, text) in enumerate(contents):
        if len(title) + len(text) > limits.TEXT_CHARS or not (title.strip() or text.strip()):
            check_text(f"items[{index}]", title + text, limits.TEXT_CHARS)
    return contents
