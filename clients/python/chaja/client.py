"""The blocking and the asyncio client. They have the same methods."""

import functools
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

import grpc
from google.protobuf.message import DecodeError

from chaja import _calls
from chaja._connection import ChannelOptions, Connection
from chaja.errors import InvalidRequest, from_rpc_error

P = ParamSpec("P")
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


def _blocking(call: Callable[P, _calls.Call[T]]) -> Callable[Concatenate["Client", P], T]:
    @functools.wraps(call, assigned=("__name__", "__doc__"))
    def method(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps = call(*args, **kwargs)
        with _bad_values_refused():
            try:
                step = next(steps)
                while True:
                    try:
                        step = steps.send(client._send(*step))
                    except grpc.RpcError as error:
                        step = steps.throw(from_rpc_error(error))
            except StopIteration as finished:
                return cast(T, finished.value)

    del method.__wrapped__  # help() would take the call's first parameter for self.
    return method


def _awaitable(
    call: Callable[P, _calls.Call[T]],
) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    @functools.wraps(call, assigned=("__name__", "__doc__"))
    async def method(client: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        steps = call(*args, **kwargs)
        with _bad_values_refused():
            try:
                step = next(steps)
                while True:
                    try:
                        step = steps.send(await client._send(*step))
                    except grpc.RpcError as error:
                        step = steps.throw(from_rpc_error(error))
            except StopIteration as finished:
                return cast(T, finished.value)

    del method.__wrapped__
    return method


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

    embed = _blocking(_calls.embed)
    search = _blocking(_calls.search)
    rank = _blocking(_calls.rank)
    warm_items = _blocking(_calls.warm_items)
    upsert = _blocking(_calls.upsert)
    delete = _blocking(_calls.delete)
    replace_source = _blocking(_calls.replace_source)
    get_documents = _blocking(_calls.get_documents)
    list_documents = _blocking(_calls.list_documents)
    list_sources = _blocking(_calls.list_sources)
    get_collection = _blocking(_calls.get_collection)
    list_collections = _blocking(_calls.list_collections)
    drop_collection = _blocking(_calls.drop_collection)
    get_model = _blocking(_calls.get_model)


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

    embed = _awaitable(_calls.embed)
    search = _awaitable(_calls.search)
    rank = _awaitable(_calls.rank)
    warm_items = _awaitable(_calls.warm_items)
    upsert = _awaitable(_calls.upsert)
    delete = _awaitable(_calls.delete)
    replace_source = _awaitable(_calls.replace_source)
    get_documents = _awaitable(_calls.get_documents)
    list_documents = _awaitable(_calls.list_documents)
    list_sources = _awaitable(_calls.list_sources)
    get_collection = _awaitable(_calls.get_collection)
    list_collections = _awaitable(_calls.list_collections)
    drop_collection = _awaitable(_calls.drop_collection)
    get_model = _awaitable(_calls.get_model)
