"""Texts to unit vectors."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from chaja import Role
from embed_service import bulk, metrics
from embed_service.keys import text_key
from embed_service.models.engine import Engine, Floats, Tokens
from embed_service.models.fast.engine import load_fast
from embed_service.models.fast.support import unsupported_reason
from embed_service.models.lanes import Lane
from embed_service.models.reference import ReferenceEngine
from embed_service.models.scheduler import Scheduler
from embed_service.models.spec import ModelSpec
from embed_service.models.tokenizer import GeneralSplitter, Tokenizer
from embed_service.settings import Settings
from service_kit.errors import StartupError

log = logging.getLogger(__name__)

# Up to this size, tokenising takes less time than handing the work to a thread.
_INLINE_CHARS = 1_000
# A dozen full batches or more, and a small part of the bulk queue.
_STEP_CHARS = 12_000
# More queries than this in one call, or more text than one step, count as bulk work.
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
            is_few = len(missing) <= _QUERY_TEXTS and sum(map(len, missing.values())) <= _STEP_CHARS
            lane = self.scheduler.queries if role == "query" and is_few else self.scheduler.bulk
            self.scheduler.admit(lane)
            made = await self._embed_in_steps(list(missing.values()), role, lane)
            found.update(zip(missing, made, strict=True))
            if self._cache.maxsize:
                self._cache.update(zip(missing, made, strict=True))
        return [found[key] for key in keys]

    async def embed_to_store(self, texts: Sequence[str], role: Role = "passage") -> list[Floats]:
        """Skips the cache and the queue's limit, so callers must pass only a few texts at a time."""
        lane = self.scheduler.bulk
        tokens = [each for step in _steps(texts) for each in await self._tokenize(step, role, lane)]
        return await self.scheduler.run(self.engine, tokens, lane)

    async def _embed_in_steps(self, texts: Sequence[str], role: Role, lane: Lane) -> list[Embedded]:
        """One step is tokenised while another runs. So no caller fills the queue, however much it sends."""
        first, *rest = _steps(texts)
        tokens = await self._tokenize(first, role, lane)
        # Again, because a burst of callers all find the queue empty before any has tokenised.
        self.scheduler.admit(lane)
        if not rest:
            return await self._run(tokens, lane)
        runs = [asyncio.create_task(self._run(tokens, lane))]
        try:
            for step in rest:
                runs.append(asyncio.create_task(self._run(await self._tokenize(step, role, lane), lane)))
                await runs[-2]
            return [each for run in runs for each in await run]
        finally:
            for run in runs:
                run.cancel()

    async def _run(self, tokens: Sequence[Tokens], lane: Lane) -> list[Embedded]:
        vectors = await self.scheduler.run(self.engine, tokens, lane)
        return [Embedded(vector, text.truncated) for vector, text in zip(vectors, tokens, strict=True)]

    async def _tokenize(self, texts: Sequence[str], role: Role, lane: Lane) -> list[Tokens]:
        encode = partial(self._tokenizer.encode, texts, role)
        if sum(map(len, texts)) <= _INLINE_CHARS:
            return encode()
        return await (asyncio.to_thread(encode) if lane is self.scheduler.queries else bulk.run(encode))


def _steps(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = chars = 0
    for end, text in enumerate(texts, 1):
        chars += len(text)
        if chars >= _STEP_CHARS or end == len(texts):
            yield texts[start:end]
            start, chars = end, 0


def _load_engine(spec: ModelSpec, settings: Settings) -> tuple[Engine, Tokenizer]:
    if settings.engine == "sentence-transformers":
        why = "that engine was asked for"
    elif reason := unsupported_reason(spec):
        why = f"the OpenVINO engine cannot run {spec.name}: {reason}"
        if settings.engine == "openvino":
            raise StartupError(why)
        log.info("%s", why)
    else:
        return load_fast(spec, settings)
    reference = ReferenceEngine(spec, settings, why)
    return reference, Tokenizer(spec, GeneralSplitter(reference.copy_tokenizer()))
