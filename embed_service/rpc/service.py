"""Finds the method that serves each RPC."""

from collections.abc import Awaitable, Callable
from typing import Any

from google.protobuf.message import Message

from embed_service.models.embedder import Embedder
from embed_service.models.files import digest
from embed_service.rpc.collections import Collections
from embed_service.rpc.edits import Edits
from embed_service.rpc.queries import Queries
from embed_service.search.searcher import Searcher
from embed_service.storage.catalog import Head
from embed_service.storage.store import Store

Methods = dict[str, Callable[[Any], Awaitable[Message]]]


def methods_by_name(embedder: Embedder, searcher: Searcher, store: Store) -> Methods:
    ranking = digest(embedder.fingerprint, embedder.engine.precision, searcher.fingerprint)[:12]

    def revision(head: Head) -> str:
        return f"{head.revision}-{head.stamp}-{ranking}"

    groups = (
        Queries(embedder, searcher, store, revision),
        Collections(embedder, store, revision),
        Edits(embedder, store, revision),
    )
    return {name: getattr(group, name) for group in groups for name in dir(group) if name[0].isupper()}
