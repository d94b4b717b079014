"""The desk's state in one process, and its background work."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

import sqlalchemy as sa

from orchestrator.config.schema import AssistantConfig
from orchestrator.conversations import deletion, locks
from orchestrator.conversations.store import Store
from orchestrator.desk import rates
from orchestrator.desk.eraser import Eraser
from orchestrator.desk.knowledge.uploads import Uploads, forget_unconfirmed
from orchestrator.desk.ledger import Ledger, require_prices
from orchestrator.desk.tasks import Tasks
from orchestrator.desk.webhook import outbox
from orchestrator.desk.webhook.courier import Courier
from orchestrator.errors import ApiError
from orchestrator.pipeline.assistant import Assistant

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
        self.eraser = Eraser(store, self.assistants.values())
        self.tasks = Tasks()

    async def __aenter__(self) -> Self:
        await self.ledger.settle()
        for work in (self.ledger.keep_settled(), self._sweep(), *(each.run() for each in self._couriers)):
            self.tasks.start(work)
        if self.store.is_shared:
            self.tasks.start(self.eraser.watch_other_replicas())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.tasks.stop()
        await self.ledger.settle()

    def require_budget(self, config: AssistantConfig) -> None:
        if self.ledger.is_spent(config):
            raise ApiError(409, f"today's budget of the assistant {config.name} is spent")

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
