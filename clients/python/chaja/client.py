"""The blocking and the asyncio client. Each spells out the same methods, and `_calls.py` does their work."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self, TypeVar, cast

import grpc
from google.protobuf.message import DecodeError

from chaja import _calls
from chaja._connection import ChannelOptions, Connection
from chaja.errors import InvalidRequest, from_rpc_error
from chaja.types import (
    Claim,
    Collection,
    Document,
    DocumentPage,
    Embedding,
    Item,
    MetadataChanges,
    MetadataKey,
    Mode,
    Model,
    Near,
    RankResult,
    Recent,
    Role,
    SearchResult,
    Source,
    SourceChanges,
    Suggestion,
    Unphrased,
)

T = TypeVar("T")


@contextmanager
def _bad_values_refused() -> Iterator[None]:
    """Protobuf raises its own errors for values that it cannot carry."""
    try:
        yield
    except DecodeError as error:
        raise InvalidRequest("the filter or the metadata is nested too deeply") from error
    except TypeError as error:
        raise InvalidRequest(f"a value has the wrong type (ids and texts are strings): {error}") from error
    except UnicodeError as error:
        raise InvalidRequest("text must be valid Unicode; it holds half of a surrogate pair") from error
    except ValueError as error:
        raise InvalidRequest(str(error)) from error


def _arguments(method_locals: dict[str, Any]) -> dict[str, Any]:
    """All of a method's arguments, so that one with many options cannot forget to pass one on."""
    return {name: value for name, value in method_locals.items() if name != "self"}


class Client(Connection[grpc.Channel]):
    """Safe to share between threads."""

    def _open(
        self, target: str, credentials: grpc.ChannelCredentials | None, options: ChannelOptions
    ) -> grpc.Channel:
        if credentials:
            return grpc.secure_channel(target, credentials, options)
        return grpc.insecure_channel(target, options)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def embed(self, texts: Iterable[str], role: Role) -> list[Embedding]:
        """Turns any number of bare texts into unit vectors, in order."""
        return self._run(_calls.embed(texts, role))

    def search(
        self,
        collection: str,
        query: str = "",
        *,
        top_k: int = 10,
        where: Mapping[str, Any] | None = None,
        mode: Mode = "hybrid",
        rerank: bool = False,
        dynamic_top_k: bool = False,
        listings: bool | None = None,
        sort: Sequence[str] = (),
        offset: int = 0,
        facets: Sequence[str] = (),
        matches_only: bool | None = None,
        recent: Recent | None = None,
        near: Near | None = None,
        highlights: bool = False,
        similar_to: str = "",
        use_phrasings: bool | None = None,
        distinct: bool | None = None,
        ids: Iterable[str] | None = None,
    ) -> SearchResult:
        """Finds the documents that best answer a query, best first. An empty list of ids finds nothing."""
        return self._run(_calls.search(**_arguments(locals())))

    def rank(
        self,
        query: str,
        items: Iterable[Item],
        *,
        top_k: int = 0,
        where: Mapping[str, Any] | None = None,
        mode: Mode = "hybrid",
        rerank: bool = False,
        dynamic_top_k: bool = False,
        listings: bool | None = None,
        sort: Sequence[str] = (),
        offset: int = 0,
        facets: Sequence[str] = (),
        matches_only: bool | None = None,
        recent: Recent | None = None,
        near: Near | None = None,
        highlights: bool = False,
        similar_to: str = "",
        use_phrasings: bool | None = None,
    ) -> RankResult:
        """Orders your own items, best first. A top_k of 0 returns them all."""
        return self._run(_calls.rank(**_arguments(locals())))

    def warm_items(self, items: Iterable[Item]) -> None:
        """Embeds items ahead of time, so that the first rank to meet them is fast."""
        self._run(_calls.warm_items(items))

    def upsert(self, collection: str, documents: Iterable[Document]) -> str:
        """Adds or replaces whole documents and returns the new revision.

        A large list is sent as several commits. Use replace_source for one.
        """
        return self._run(_calls.upsert(collection, documents))

    def delete(self, collection: str, ids: Iterable[str]) -> int:
        """Removes documents and returns how many existed."""
        return self._run(_calls.delete(collection, ids))

    def replace_source(
        self,
        collection: str,
        source: str,
        documents: Iterable[Document],
        *,
        settings: str | None = None,
        dry_run: bool = False,
    ) -> SourceChanges:
        """Makes these the only documents from a source, in one commit."""
        return self._run(_calls.replace_source(collection, source, documents, settings, dry_run))

    def suggest(
        self,
        collection: str,
        query: str,
        *,
        top_k: int = 10,
        where: Mapping[str, Any] | None = None,
        ids: Iterable[str] | None = None,
    ) -> list[Suggestion]:
        """Completes the last word of what is being typed, from the documents inside the filter."""
        return self._run(_calls.suggest(collection, query, top_k, where, ids))

    def list_keys(self, collection: str) -> list[MetadataKey]:
        """Lists the metadata keys in use, with the types of their values."""
        return self._run(_calls.list_keys(collection))

    def update_metadata(self, collection: str, updates: Mapping[str, Mapping[str, Any]]) -> MetadataChanges:
        """Merges keys into the metadata of documents, by id. None removes a key. Embeds nothing."""
        return self._run(_calls.update_metadata(collection, updates))

    def claim_unphrased(self, collection: str, limit: int = 0, *, lease_seconds: int = 120) -> Unphrased:
        """Takes documents without written phrasings, so that no other writer does. 0 only counts them."""
        return self._run(_calls.claim_unphrased(collection, limit, lease_seconds))

    def write_phrasings(self, collection: str, written: Iterable[tuple[Claim, Iterable[str]]]) -> int:
        """Stores phrasings for claims, and returns how many of their documents were still unchanged."""
        return self._run(_calls.write_phrasings(collection, written))

    def pin_phrasings(
        self, collection: str, id: str, add: Iterable[str] = (), remove: Iterable[str] = ()
    ) -> str:
        """Changes the phrasings that stay with a document through edits, and returns the new revision."""
        return self._run(_calls.pin_phrasings(collection, id, add, remove))

    def get_documents(self, collection: str, ids: Iterable[str]) -> list[Document]:
        """Reads whole documents, in the order asked. Unknown ids are left out."""
        return self._run(_calls.get_documents(collection, ids))

    def list_documents(
        self, collection: str, *, source: str | None = None, page_size: int = 100, page_token: str = ""
    ) -> DocumentPage:
        """Reads one page of documents, ordered by id. The last page has an empty next_page_token."""
        return self._run(_calls.list_documents(collection, source, page_size, page_token))

    def list_sources(self, collection: str) -> list[Source]:
        """Lists a collection's sources, with the size and settings of each."""
        return self._run(_calls.list_sources(collection))

    def get_collection(self, collection: str) -> Collection:
        """Reads a collection's size and revision."""
        return self._run(_calls.get_collection(collection))

    def list_collections(self) -> list[Collection]:
        """Lists the collections, with the size and revision of each."""
        return self._run(_calls.list_collections())

    def drop_collection(self, collection: str) -> None:
        """Removes a collection and all of its documents."""
        self._run(_calls.drop_collection(collection))

    def get_model(self) -> Model:
        """Describes the model, its engine and its fingerprint."""
        return self._run(_calls.get_model())

    def _run(self, call: _calls.Call[T]) -> T:
        with _bad_values_refused():
            try:
                step = next(call)
                while True:
                    try:
                        step = call.send(self._send(*step))
                    except grpc.RpcError as error:
                        step = call.throw(from_rpc_error(error))
            except StopIteration as finished:
                return cast(T, finished.value)


class AsyncClient(Connection[grpc.aio.Channel]):
    """Create it inside the event loop that will use it."""

    def _open(
        self, target: str, credentials: grpc.ChannelCredentials | None, options: ChannelOptions
    ) -> grpc.aio.Channel:
        if credentials:
            return grpc.aio.secure_channel(target, credentials, options)
        return grpc.aio.insecure_channel(target, options)

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def embed(self, texts: Iterable[str], role: Role) -> list[Embedding]:
        """Turns any number of bare texts into unit vectors, in order."""
        return await self._run(_calls.embed(texts, role))

    async def search(
        self,
        collection: str,
        query: str = "",
        *,
        top_k: int = 10,
        where: Mapping[str, Any] | None = None,
        mode: Mode = "hybrid",
        rerank: bool = False,
        dynamic_top_k: bool = False,
        listings: bool | None = None,
        sort: Sequence[str] = (),
        offset: int = 0,
        facets: Sequence[str] = (),
        matches_only: bool | None = None,
        recent: Recent | None = None,
        near: Near | None = None,
        highlights: bool = False,
        similar_to: str = "",
        use_phrasings: bool | None = None,
        distinct: bool | None = None,
        ids: Iterable[str] | None = None,
    ) -> SearchResult:
        """Finds the documents that best answer a query, best first. An empty list of ids finds nothing."""
        return await self._run(_calls.search(**_arguments(locals())))

    async def rank(
        self,
        query: str,
        items: Iterable[Item],
        *,
        top_k: int = 0,
        where: Mapping[str, Any] | None = None,
        mode: Mode = "hybrid",
        rerank: bool = False,
        dynamic_top_k: bool = False,
        listings: bool | None = None,
        sort: Sequence[str] = (),
        offset: int = 0,
        facets: Sequence[str] = (),
        matches_only: bool | None = None,
        recent: Recent | None = None,
        near: Near | None = None,
        highlights: bool = False,
        similar_to: str = "",
        use_phrasings: bool | None = None,
    ) -> RankResult:
        """Orders your own items, best first. A top_k of 0 returns them all."""
        return await self._run(_calls.rank(**_arguments(locals())))

    async def warm_items(self, items: Iterable[Item]) -> None:
        """Embeds items ahead of time, so that the first rank to meet them is fast."""
        await self._run(_calls.warm_items(items))

    async def upsert(self, collection: str, documents: Iterable[Document]) -> str:
        """Adds or replaces whole documents and returns the new revision.

        A large list is sent as several commits. Use replace_source for one.
        """
        return await self._run(_calls.upsert(collection, documents))

    async def delete(self, collection: str, ids: Iterable[str]) -> int:
        """Removes documents and returns how many existed."""
        return await self._run(_calls.delete(collection, ids))

    async def replace_source(
        self,
        collection: str,
        source: str,
        documents: Iterable[Document],
        *,
        settings: str | None = None,
        dry_run: bool = False,
    ) -> SourceChanges:
        """Makes these the only documents from a source, in one commit."""
        return await self._run(_calls.replace_source(collection, source, documents, settings, dry_run))

    async def suggest(
        self,
        collection: str,
        query: str,
        *,
        top_k: int = 10,
        where: Mapping[str, Any] | None = None,
        ids: Iterable[str] | None = None,
    ) -> list[Suggestion]:
        """Completes the last word of what is being typed, from the documents inside the filter."""
        return await self._run(_calls.suggest(collection, query, top_k, where, ids))

    async def list_keys(self, collection: str) -> list[MetadataKey]:
        """Lists the metadata keys in use, with the types of their values."""
        return await self._run(_calls.list_keys(collection))

    async def update_metadata(
        self, collection: str, updates: Mapping[str, Mapping[str, Any]]
    ) -> MetadataChanges:
        """Merges keys into the metadata of documents, by id. None removes a key. Embeds nothing."""
        return await self._run(_calls.update_metadata(collection, updates))

    async def claim_unphrased(
        self, collection: str, limit: int = 0, *, lease_seconds: int = 120
    ) -> Unphrased:
        """Takes documents without written phrasings, so that no other writer does. 0 only counts them."""
        return await self._run(_calls.claim_unphrased(collection, limit, lease_seconds))

    async def write_phrasings(self, collection: str, written: Iterable[tuple[Claim, Iterable[str]]]) -> int:
        """Stores phrasings for claims, and returns how many of their documents were still unchanged."""
        return await self._run(_calls.write_phrasings(collection, written))

    async def pin_phrasings(
        self, collection: str, id: str, add: Iterable[str] = (), remove: Iterable[str] = ()
    ) -> str:
        """Changes the phrasings that stay with a document through edits, and returns the new revision."""
        return await self._run(_calls.pin_phrasings(collection, id, add, remove))

    async def get_documents(self, collection: str, ids: Iterable[str]) -> list[Document]:
        """Reads whole documents, in the order asked. Unknown ids are left out."""
        return await self._run(_calls.get_documents(collection, ids))

    async def list_documents(
        self, collection: str, *, source: str | None = None, page_size: int = 100, page_token: str = ""
    ) -> DocumentPage:
        """Reads one page of documents, ordered by id. The last page has an empty next_page_token."""
        return await self._run(_calls.list_documents(collection, source, page_size, page_token))

    async def list_sources(self, collection: str) -> list[Source]:
        """Lists a collection's sources, with the size and settings of each."""
        return await self._run(_calls.list_sources(collection))

    async def get_collection(self, collection: str) -> Collection:
        """Reads a collection's size and revision."""
        return await self._run(_calls.get_collection(collection))

    async def list_collections(self) -> list[Collection]:
        """Lists the collections, with the size and revision of each."""
        return await self._run(_calls.list_collections())

    async def drop_collection(self, collection: str) -> None:
        """Removes a collection and all of its documents."""
        await self._run(_calls.drop_collection(collection))

    async def get_model(self) -> Model:
        """Describes the model, its engine and its fingerprint."""
        return await self._run(_calls.get_model())

    async def _run(self, call: _calls.Call[T]) -> T:
        with _bad_values_refused():
            try:
                step = next(call)
                while True:
                    try:
                        step = call.send(await self._send(*step))
                    except grpc.RpcError as error:
                        step = call.throw(from_rpc_error(error))
            except StopIteration as finished:
                return cast(T, finished.value)
