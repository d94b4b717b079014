"""The RPCs that change nothing stored: each method is named after one."""

from collections.abc import Callable

from chaja import InvalidRequest, Role, limits
from chaja.v1 import retrieval_pb2 as pb
from embed_service import bulk
from embed_service.metrics import step
from embed_service.models.embedder import Embedder
from embed_service.retrieval.index.columns import Table
from embed_service.rpc.checks import check_count, check_text
from embed_service.rpc.documents import collection_name
from embed_service.rpc.queries import items, replies, requests
from embed_service.search.searcher import Searcher
from embed_service.storage.catalog import Head
from embed_service.storage.store import Store

_ROLES: dict[int, Role] = {pb.TEXT_ROLE_QUERY: "query", pb.TEXT_ROLE_PASSAGE: "passage"}


class Queries:
    def __init__(
        self, embedder: Embedder, searcher: Searcher, store: Store, revision: Callable[[Head], str]
    ) -> None:
        self._embedder = embedder
        self._searcher = searcher
        self._items = items.ItemReader(searcher.items)
        self._store = store
        self._revision = revision

    async def Embed(self, request: pb.EmbedRequest) -> pb.EmbedResponse:
        if request.role not in _ROLES:
            raise InvalidRequest("role must be TEXT_ROLE_QUERY or TEXT_ROLE_PASSAGE")
        check_count("texts", len(request.texts), limits.EMBED_TEXTS)
        if not (texts := request.texts[:]):
            raise InvalidRequest("texts is empty")
        for index, text in enumerate(texts):
            check_text(f"texts[{index}]", text, limits.TEXT_CHARS)
        response = pb.EmbedResponse(model=self._embedder.spec.name)
        for vector, truncated in await self._embedder.embed_each(texts, _ROLES[request.role]):
            response.embeddings.add(values=vector.tolist(), truncated=truncated)
        return response

    async def Search(self, request: pb.SearchRequest) -> pb.SearchResponse:
        asked = requests.of_search(request)
        view = await self._store.view(collection_name(request.collection))
        results = await self._searcher.find(view.snapshot, asked, view.nearest)
        response = replies.to_search(results, view.snapshot)
        response.revision = self._revision(view.head)
        return response

    async def Rank(self, request: pb.RankRequest) -> pb.RankResponse:
        asked = requests.of_rank(request)
        if not request.items:
            return pb.RankResponse(facets=[pb.Facet(key=key) for key in asked.facets])
        with step("items"):
            corpus = await self._items.ranked(request.items[:])
        return replies.to_rank(await self._searcher.find(corpus, asked), corpus)

    async def Suggest(self, request: pb.SuggestRequest) -> pb.SuggestResponse:
        asked = requests.of_suggest(request)
        view = await self._store.view(collection_name(request.collection))
        found = await self._searcher.suggest(view.snapshot, asked)
        return pb.SuggestResponse(suggestions=[pb.Suggestion(text=text, documents=n) for text, n in found])

    async def ListKeys(self, request: pb.ListKeysRequest) -> pb.ListKeysResponse:
        snapshot = (await self._store.view(collection_name(request.collection))).snapshot
        keys = await bulk.run(Table(snapshot.columns, snapshot.index.alive).keys)
        return pb.ListKeysResponse(
            keys=[pb.MetadataKey(name=key, types=types) for key, types in keys.items()]
        )

    async def WarmItems(self, request: pb.WarmItemsRequest) -> pb.WarmItemsResponse:
        await self._items.warm(request)
        return pb.WarmItemsResponse()

    async def GetModel(self, request: pb.GetModelRequest) -> pb.Model:
        spec, engine = self._embedder.spec, self._embedder.engine
        return pb.Model(
            name=spec.name,
            engine=engine.name,
            precision=engine.precision,
            dimensions=engine.dimensions,
            window=spec.window,
            pooling=spec.pooling,
            query_prefix=spec.prefixes["query"],
            passage_prefix=spec.prefixes["passage"],
            fingerprint=spec.fingerprint,
            threads=self._embedder.scheduler.threads,
        )
