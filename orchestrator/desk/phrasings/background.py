"""Keeps the assistants' collections supplied with phrasings, a few documents at a time."""

import asyncio
import logging

import chaja
from orchestrator.desk.desk import Desk
from orchestrator.desk.phrasings.writer import Batch, PhrasingWriter
from orchestrator.errors import ApiError

log = logging.getLogger(__name__)

_POLL_SECONDS = 5
_FIRST_BACK_OFF_SECONDS = 30
_LONGEST_BACK_OFF_SECONDS = 3_600
# Few, because chat shares the account's rate limit and the embedding service.
_BATCH = 4
# The rest of a day's budget is kept for chat.
_BUDGET_SHARE = 0.5


def start(desk: Desk, writer: PhrasingWriter, most_documents: int) -> None:
    one_batch_at_once = asyncio.Lock()
    for name in dict.fromkeys(each.config.collection for each in desk.assistants.values()):
        desk.tasks.start(_Keeper(desk, writer, name, most_documents, one_batch_at_once).run())


class _Keeper:
    def __init__(
        self, desk: Desk, writer: PhrasingWriter, collection: str, most_documents: int, lock: asyncio.Lock
    ) -> None:
        self._desk, self._writer, self._lock = desk, writer, lock
        self._collection, self._most_documents = collection, most_documents
        self._was_too_large = False

    async def run(self) -> None:
        # One document goes first, and after every failure, so that finding Claude down costs one call.
        size, back_off = 1, _FIRST_BACK_OFF_SECONDS
        while True:
            try:
                batch = await self._write(size)
            except (chaja.ChajaError, ApiError) as error:
                batch = Batch(failures=[type(error).__name__])
            if batch.written:
                size, back_off = _BATCH, _FIRST_BACK_OFF_SECONDS
                if not batch.remaining:
                    log.info("phrasings are written", extra={"collection": self._collection})
            if batch.failures:
                details = {"collection": self._collection, "cause": batch.failures[0], "seconds": back_off}
                log.warning("writing phrasings pauses", extra=details)
                await asyncio.sleep(back_off)
                size, back_off = 1, min(back_off * 2, _LONGEST_BACK_OFF_SECONDS)
            elif not batch.claimed:
                await asyncio.sleep(_POLL_SECONDS)

    async def _write(self, size: int) -> Batch:
        if self._desk.ledger.is_spent(self._writer.config_for(self._collection), _BUDGET_SHARE):
            return Batch()
        if not await self._has_work():
            return Batch()
        async with self._lock:
            return await self._writer.write_batch(self._collection, size)

    async def _has_work(self) -> bool:
        retrieval = self._writer.retrieval
        try:
            is_too_large = (await retrieval.get_collection(self._collection)).documents > self._most_documents
            if is_too_large and not self._was_too_large:
                log.info(
                    f"past {self._most_documents:,} documents, only `chaja enrich` writes phrasings",
                    extra={"collection": self._collection},
                )
            self._was_too_large = is_too_large
            return not is_too_large and bool((await retrieval.claim_unphrased(self._collection)).documents)
        except (chaja.NotFound, chaja.Unavailable):
            # It is not indexed yet, or the service is starting. Asking again costs nothing.
            return False
