"""Counts replies and costs in memory, settles them with the store each second, and knows what is spent."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from orchestrator.claude.models import price_of
from orchestrator.config.schema import AssistantConfig
from orchestrator.conversations.store import Store, upsert
from orchestrator.conversations.tables import figures
from orchestrator.desk import outcomes
from orchestrator.reply import Reply
from service_kit.errors import StartupError

# By assistant, hour and name.
Amounts = Mapping[tuple[str, int, str], float]

HOUR_SECONDS = 3_600
_SETTLE_SECONDS = 1.0


class Ledger:
    def __init__(self, store: Store, configs: Sequence[AssistantConfig]) -> None:
        self._store = store
        self._budgeted = [config for config in configs if config.spending.daily_usd is not None]
        self._unsettled: defaultdict[tuple[str, int, str], float] = defaultdict(float)
        # By assistant and hour: every replica's costs as last read, and this one's since.
        self._costs: defaultdict[str, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        self._settling = asyncio.Lock()

    def count(self, assistant: str, reply: Reply) -> None:
        hour = _hour_now()
        for name, happened in (
            ("replies", True),
            ("answered", outcomes.is_answered(reply)),
            ("hand_overs", outcomes.is_hand_over(reply)),
            ("alerts", outcomes.is_alert(reply)),
        ):
            if happened:
                self._unsettled[assistant, hour, name] += 1

    def charge(self, assistant: str, usd: float) -> None:
        self._unsettled[assistant, _hour_now(), "cost_usd"] += usd
        if any(config.name == assistant for config in self._budgeted):
            self._costs[assistant][_hour_now()] += usd

    def is_spent(self, config: AssistantConfig, share: float = 1.0) -> bool:
        """Whether this share of today's budget is used up. It never waits for the store."""
        if config.spending.daily_usd is None:
            return False
        first = _first_hour_today(config)
        spent = sum(usd for hour, usd in self._costs[config.name].items() if hour >= first)
        return spent >= config.spending.daily_usd * share

    async def keep_settled(self) -> None:
        while True:
            await asyncio.sleep(_SETTLE_SECONDS)
            await self.settle()

    async def settle(self) -> None:
        """While the store is down, the amounts wait in memory."""
        # Amounts that are on their way to the store must not be lost with a caller that is cancelled.
        await asyncio.shield(self._settle())

    async def _settle(self) -> None:
        async with self._settling:
            if not self._unsettled and not self._budgeted:
                return
            amounts, self._unsettled = self._unsettled, defaultdict(float)
            since = {config.name: _first_hour_today(config) for config in self._budgeted}
            try:
                costs = await self._store.write(_add_and_read_costs, amounts, since)
            except sa.exc.SQLAlchemyError:
                for key, amount in amounts.items():
                    self._unsettled[key] += amount
                return
            self._costs.clear()
            for (assistant, hour, name), usd in (*costs.items(), *self._unsettled.items()):
                if name == "cost_usd" and assistant in since:
                    self._costs[assistant][hour] += usd


def require_prices(config: AssistantConfig) -> None:
    models = config.models
    for model in (models.answer, models.small) if config.spending.daily_usd is not None else ():
        if not price_of(model, models.prices):
            raise StartupError(
                f"{config.name} has a budget, but the price of {model} is unknown: add it to [models.prices]"
            )


def start_of(day: date, timezone: ZoneInfo) -> float:
    return datetime(day.year, day.month, day.day, tzinfo=timezone).timestamp()


def end_of(day: date, timezone: ZoneInfo) -> float:
    return start_of(day + timedelta(days=1), timezone)


def first_hour_from(moment: float) -> int:
    """An hour belongs to the day in which it begins."""
    return -int(-moment // HOUR_SECONDS)


def _first_hour_today(config: AssistantConfig) -> int:
    today = datetime.fromtimestamp(_hour_now() * HOUR_SECONDS, config.timezone).date()
    return first_hour_from(start_of(today, config.timezone))


def _hour_now() -> int:
    return int(time.time() // HOUR_SECONDS)


def _add_and_read_costs(connection: sa.Connection, amounts: Amounts, since: Mapping[str, int]) -> Amounts:
    if amounts:
        insert = upsert(connection, figures)
        add = insert.on_conflict_do_update(
            index_elements=list(figures.primary_key),
            set_={"amount": figures.c.amount + insert.excluded.amount},
        )
        # In one order, so that two replicas cannot deadlock.
        rows = [
            {"assistant": assistant, "hour": hour, "name": name, "amount": amount}
            for (assistant, hour, name), amount in sorted(amounts.items())
        ]
        connection.execute(add, rows)
    costs = sa.select(figures).where(figures.c.name == "cost_usd")
    return {
        (assistant, row.hour, row.name): row.amount
        for assistant, hour in since.items()
        for row in connection.execute(costs.where(figures.c.assistant == assistant, figures.c.hour >= hour))
    }
