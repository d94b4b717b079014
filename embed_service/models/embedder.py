"""Texts to unit vectors."""

import asyncio
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from chaja import Role
from embed_service import metrics
from embed_service.keys import text_key
from embed_service.models.engine import Engine, Floats, Tokens
from embed_service.models.fast.engine import FastEngine
from embed_service.models.fast.support import unsupported_reason
from embed_service.models.reference import ReferenceEngine
from embed_service.models.scheduler import Scheduler
from embed_service.models.spec import ModelSpec
from embed_service.models.tokenizer import Tokenizer
from embed_service.settings import Settings
from service_kit.errors import StartupError

log = logging.getLogger(__name__)

# Up to this size, tokenising takes less time than handing the work to a thread.
_INLINE_CHARS = 1_000
_TOKENIZER_TEXTS = 64
# More queries than this in one call count as bulk work.
_QUERY_TEXTS = 8

_HITS, _MISSES = (metrics.CACHE.labels("vectors", result) for result in ("hit", "miss"))


class Embedded(NamedTuple):
    vector: Floats
    truncated: bool


class Embedder:
    def __init__(
        self, spec: ModelSpec, engine: Engine, tokenizer: Tokenizer, scheduler: Scheduler, cached_vectors: int
    ) -> None:
        self.spec = spec
        self.engine = engine
        self.fingerprint = spec.fingerprint
        self.dimensions = engine.dimensions
        self.passage_budget = tokenizer.passage_budget
        self.token_ends = tokenizer.token_ends
        self.scheduler = scheduler
        self._tokenizer = tokenizer
        self._cache: LRUCache[tuple[Role, bytes], Embedded] = LRUCache(cached_vectors)

    @classmethod
    def load(cls, spec: ModelSpec, scheduler: Scheduler, settings: Settings) -> "Embedder":
        engine, tokenizer = _load_engine(spec, settings)
        log.info(
            "model %s: %s %s on %d threads, %s pooling, window %d, prefixes %r and %r",
            *(spec.name, engine.name, engine.precision, settings.threads),
            *(spec.pooling, spec.window, spec.prefixes["query"], spec.prefixes["passage"]),
        )
        return cls(spec, engine, tokenizer, scheduler, settings.cached_vectors)

    async def embed(self, texts: Sequence[str], role: Role) -> Floats:
        vectors = [each.vector for each in await self.embed_each(texts, role)]
        return np.array(vectors, np.float32).reshape(len(texts), self.dimensions)

    async def embed_each(self, texts: Sequence[str], role: Role) -> list[Embedded]:
        keys = [(role, text_key(text)) for text in texts]
        found = {key: self._cache[key] for key in keys if key in self._cache}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
        if found:
            _HITS.inc(len(found))
        if missing:
            _MISSES.inc(len(missing))
            is_urgent = role == "query" and len(missing) <= _QUERY_TEXTS
            lane = self.scheduler.queries if is_urgent else self.scheduler.bulk
            self.scheduler.admit(lane)
            tokens = await self._tokenize(list(missing.values()), role)
            self.scheduler.admit(lane)
            vectors = await self.scheduler.run(self.engine, tokens, lane)
            for key, vector, text in zip(missing, vectors, tokens, strict=True):
                found[key] = Embedded(vector, text.truncated)
                if self._cache.maxsize:
                    self._cache[key] = found[key]
        return [found[key] for key in keys]

    async def embed_to_store(self, texts: Sequence[str], role: Role = "passage") -> list[Floats]:
        """Skips the cache and the queue's limit, so callers must pass only a few passages at a time."""
        tokens = await self._tokenize(texts, role)
        return await self.scheduler.run(self.engine, tokens, self.scheduler.bulk)

    async def _tokenize(self, texts: Sequence[str], role: Role) -> list[Tokens]:
        if sum(map(len, texts)) <= _INLINE_CHARS:
            return self._tokenizer.encode(texts, role)
        tokens = []
        # In parts, since the tokenizer holds all of a part's long texts, uncut, in memory.
        for start in range(0, len(texts), _TOKENIZER_TEXTS):
            part = texts[start : start + _TOKENIZER_TEXTS]
            tokens += await asyncio.to_thread(self._tokenizer.encode, part, role)
        return tokens


def _load_engine(spec: ModelSpec, settings: Settings) -> tuple[Engine, Tokenizer]:
    if settings.engine == "sentence-transformers":
        why = "that engine was asked for"
    elif reason := unsupported_reason(spec):
        why = f"the OpenVINO engine cannot run {spec.name}: {reason}"
        if settings.engine == "openvino":
            raise StartupError(why)
        log.info("%s", why)
    else:
        with ThreadPoolExecutor(1) as background:
            engine = background.submit(FastEngine.load, spec, settings)
            tokenizer = Tokenizer(spec)
            return engine.result(), tokenizer
    reference = ReferenceEngine(spec, settings, why)
    return reference, Tokenizer(spec, reference.copy_tokenizer())
