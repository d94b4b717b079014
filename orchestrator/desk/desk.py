"""The desk's state in one process, and its background work."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

import sqlalchemy as sa

from orchestrator.conversations import deletion, locks
from orchestrator.conversations.store import Store
from orchestrator.desk import rates
from orchestrator.desk.knowledge.uploads import Uploads, forget_unconfirmed
from orchestrator.desk.ledger import Ledger, require_prices
from orchestrator.desk.webhook import outbox
from orchestrator.desk.webhook.courier import Courier
from orchestrator.pipeline.assistant import Assistant

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 300


class Desk:
    def __init__(self, assistants: Mapping[str, Assistant], store: Store) -> None:
        self.store = store
        self.locks: locks.Locks = locks.SharedLocks(store) if store.is_shared else locks.LocalLocks()
        self.ledger = Ledger(store, [assistant.config for assistant in assistants.values()])
        self.rates = rates.RateLimiter(store)
        self.uploads = Uploads(store, self.locks)
        # Any call through one of these assistants' `claude` is charged to its budget.
        self.assistants = {name: self._metered(assistant) for name, assistant in assistants.items()}
        self._couriers = [
            Courier(name, assistant.config.webhook, store)
            for name, assistant in assistants.items()
            if assistant.config.webhook
        ]
        self._tasks: set[asyncio.Future[object]] = set()

    async def __aenter__(self) -> Self:
        await self.ledger.settle()
        for work in (self.ledger.keep_settled(), self._sweep(), *(each.run() for each in self._couriers)):
            self.start(work)
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.ledger.settle()

    def start(self, work: Awaitable[object]) -> asyncio.Future[object]:
        """Runs it in the background, until it ends or the server stops."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    @property
    def tasks_running(self) -> int:
        return len(self._tasks)

    def _ended(self, task: asyncio.Future[object]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            log.error("background work failed", exc_info=task.exception())

    def _metered(self, assistant: Assistant) -> Assistant:
        if not assistant.claude:
            return assistant
        require_prices(assistant.config)
        charge = partial(self.ledger.charge, assistant.config.name)
        return replace(assistant, claude=assistant.claude.metered(charge))

    async def _sweep(self) -> None:
        while True:
            with suppress(sa.exc.SQLAlchemyError):
                for name, assistant in self.assistants.items():
                    if days := assistant.config.retention_days:
                        while await self.store.write(
                            deletion.delete_older, name, time.time() - days * 86_400
                        ):
                            pass
                for chore in (
                    deletion.forget_old,
                    rates.forget_ended,
                    outbox.give_up_old,
                    forget_unconfirmed,
                ):
                    await self.store.write(chore)
                if self.store.is_shared:
                    await self.store.write(locks.forget_expired)
                # This also finishes a deletion that a crash interrupted.
                await self.store.erase_deleted()
            await asyncio.sleep(_SWEEP_SECONDS)
