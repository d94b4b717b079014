"""The RPCs that change nothing stored: each method is named after one."""

from collections.abc import Callable

from chaja import InvalidRequest, Role, limits
from chaja.v1 import retrieval_pb2 as pb
from embed_service.models.embedder import Embedder
from embed_service.rpc import search
from embed_service.rpc.checks import check_count, check_text
from embed_service.rpc.documents import collection_name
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
        view = await self._store.view(collection_name(request.collection))
        response = await search.search(self._searcher, view.snapshot, request)
        response.revision = self._revision(view.head)
        return response

    async def Rank(self, request: pb.RankRequest) -> pb.RankResponse:
        return await search.rank(self._searcher, request)

    async def WarmItems(self, request: pb.WarmItemsRequest) -> pb.WarmItemsResponse:
        await search.warm_items(self._searcher, request)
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
