"""Search, Rank and WarmItems: checks and wire conversion."""

from chaja import limits
from chaja.structs import to_struct
from chaja.v1 import retrieval_pb2 as pb
from embed_service.retrieval.passages import titled
from embed_service.retrieval.snapshot import Snapshot
from embed_service.rpc.checks import check_text
from embed_service.searcher import Searcher


async def search(searcher: Searcher, snapshot: Snapshot, request: pb.SearchRequest) -> pb.SearchResponse:
    check_text("query", request.query, limits.QUERY_CHARS)
    [query] = await searcher.embedder.embed([request.query], "query")
    hits = [
        pb.Hit(
            id=entry.id,
            title=entry.title,
            text=entry.text,
            source=entry.source,
            metadata=to_struct(entry.metadata, "metadata"),
            score=float((entry.vectors @ query).max()),
        )
        for entry in snapshot.entries.values()
    ]
    return pb.SearchResponse(hits=sorted(hits, key=lambda hit: -hit.score)[: request.top_k or 10])


async def rank(searcher: Searcher, request: pb.RankRequest) -> pb.RankResponse:
    check_text("query", request.query, limits.QUERY_CHARS)
    [query] = await searcher.embedder.embed([request.query], "query")
    vectors = await searcher.embedder.embed([titled(i.title, i.text) for i in request.items], "passage")
    items = [
        pb.RankedItem(id=i.id, score=float(v @ query)) for i, v in zip(request.items, vectors, strict=True)
    ]
    return pb.RankResponse(items=sorted(items, key=lambda item: -item.score)[: request.top_k or None])


async def warm_items(searcher: Searcher, request: pb.WarmItemsRequest) -> None:
    await searcher.embedder.embed([titled(item.title, item.text) for item in request.items], "passage")
