"""The cross-encoder, loaded when first wanted."""

import asyncio
import logging
import time
from collections.abc import Sequence

import numpy as np

from chaja import Unavailable
from embed_service.models.engine import Floats
from embed_service.models.fast.engine import FastEngine, load_fast
from embed_service.models.fast.support import unsupported_reason
from embed_service.models.scheduler import Scheduler
from embed_service.models.spec import reranker_spec
from embed_service.models.tokenizer import Tokenizer
from embed_service.settings import Settings
from service_kit.errors import StartupError

log = logging.getLogger(__name__)

_RETRY_SECONDS = 30


class Reranker:
    def __init__(self, scheduler: Scheduler, settings: Settings) -> None:
        self.name = settings.reranker
        self._scheduler = scheduler
        self._settings = settings
        self._loading: asyncio.Future[tuple[FastEngine, Tokenizer]] | None = None
        self._next_attempt = 0.0

    async def load(self) -> tuple[FastEngine, Tokenizer]:
        has_failed = self._loading and self._loading.done() and self._loading.exception()
        if self._loading is None or (has_failed and time.monotonic() > self._next_attempt):
            self._next_attempt = time.monotonic() + _RETRY_SECONDS
            self._loading = asyncio.ensure_future(asyncio.to_thread(self._load))
        # Loading outlives a caller's deadline, so that a later call finds it done.
        return await asyncio.shield(self._loading)

    async def score(self, query: str, passages: Sequence[str]) -> Floats:
        """One logit for each passage; higher is more relevant."""
        try:
            engine, tokenizer = await self.load()
        except StartupError as error:
            raise Unavailable(f"the reranker {self.name} cannot be loaded; see the service's log") from error
        lane = self._scheduler.bulk
        self._scheduler.admit(lane)
        pairs = await asyncio.to_thread(tokenizer.encode_pairs, query, passages)
        return np.array(await self._scheduler.run(engine, pairs, lane), np.float32).reshape(len(pairs))

    def _load(self) -> tuple[FastEngine, Tokenizer]:
        try:
            spec = reranker_spec(self._settings)
            if reason := unsupported_reason(spec):
                raise StartupError(f"the OpenVINO engine cannot run {spec.name}: {reason}")
            engine, tokenizer = load_fast(spec, self._settings)
        except StartupError as error:
            log.error("no reranker (CHAJA_RERANKER): %s", error)
            raise
        log.info("reranker %s: %s %s", spec.name, engine.name, engine.precision)
        return engine, tokenizer
