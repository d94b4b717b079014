"""Queries on the events that wait to be delivered."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from orchestrator import limits, metrics
from orchestrator.conversations.store import upsert
from orchestrator.conversations.tables import outbox
from orchestrator.desk import outcomes
from orchestrator.pipeline.turn import TurnInput
from orchestrator.reply import Reply

log = logging.getLogger(__name__)

# An event is stored before its reply is sent, and must not overtake it.
_HEAD_START_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 900
_GIVE_UP_SECONDS = 7 * 86_400


@dataclass(frozen=True, slots=True)
class Event:
    id: str
    body: str
    attempts: int


@dataclass(frozen=True, slots=True)
class Backlog:
    waiting: int
    oldest_at: datetime | None
    last_error: str | None


def add(
    connection: sa.Connection,
    assistant: str,
    asked: TurnInput,
    reply: Reply,
    conversation_id: str | None,
    conversation_uid: str | None,
) -> None:
    if not asked.user_id and _count(connection, outbox.c.user_id.is_(None)) >= limits.ANONYMOUS_EVENTS:
        _report_dropped([assistant], "too many are waiting")
        return
    now = time.time()
    said = [*((each.role, each.content) for each in asked.history), ("user", asked.message)]
    payload = {
        "type": "chat.alert" if outcomes.is_alert(reply) else "chat.hand_over",
        "timestamp": datetime.fromtimestamp(now, UTC).isoformat(),
        "data": {
            "assistant": assistant,
            "user_id": asked.user_id,
            "conversation_id": conversation_id,
            "summary": asked.summary,
            "messages": [
                {"role": role, "content": text} for role, text in (*said, ("assistant", reply.answer))
            ],
            "reply": reply.model_dump(include={"id", "answer", "action", "reason", "agent", "sources"}),
        },
    }
    row = {
        "id": f"msg_{reply.id}",
        "assistant": assistant,
        "user_id": asked.user_id,
        "conversation": conversation_uid,
        "body": json.dumps(payload, ensure_ascii=False),
        "created_at": now,
        "due_at": now + _HEAD_START_SECONDS,
        "attempts": 0,
    }
    # A write that seemed to fail may have been committed before it was tried again.
    connection.execute(upsert(connection, outbox).on_conflict_do_nothing(), row)


def claim(connection: sa.Connection, assistant: str, count: int, lease_seconds: float) -> list[Event]:
    """No other replica takes these until the lease ends. New events go before those that have failed."""
    now = time.time()
    due = sa.select(outbox.c.id, outbox.c.body, outbox.c.attempts)
    due = due.where(outbox.c.assistant == assistant, outbox.c.due_at <= now)
    due = due.order_by(outbox.c.attempts, outbox.c.created_at).limit(count).with_for_update(skip_locked=True)
    events = [Event(*row) for row in connection.execute(due)]
    if events:
        lease = sa.update(outbox).where(outbox.c.id.in_([event.id for event in events]))
        connection.execute(lease.values(due_at=now + lease_seconds))
    return events


def finish(connection: sa.Connection, event: Event, error: str | None) -> None:
    if error is None:
        connection.execute(sa.delete(outbox).where(outbox.c.id == event.id))
        return
    due_at = time.time() + min(2**event.attempts, _LONGEST_WAIT_SECONDS)
    retry = sa.update(outbox).where(outbox.c.id == event.id)
    connection.execute(retry.values(due_at=due_at, attempts=event.attempts + 1, last_error=error))


def backlog(connection: sa.Connection, assistant: str) -> Backlog:
    its_own = outbox.c.assistant == assistant
    query = sa.select(outbox.c.created_at, outbox.c.last_error).where(its_own).order_by(outbox.c.created_at)
    oldest = connection.execute(query.limit(1)).first()
    if oldest is None:
        return Backlog(0, None, None)
    since = datetime.fromtimestamp(int(oldest.created_at), UTC)
    return Backlog(_count(connection, its_own), since, oldest.last_error)


def give_up_old(connection: sa.Connection) -> None:
    old = sa.delete(outbox).where(outbox.c.created_at < time.time() - _GIVE_UP_SECONDS)
    _report_dropped(connection.scalars(old.returning(outbox.c.assistant)).all(), "no attempt succeeded")


def _count(connection: sa.Connection, condition: sa.ColumnElement[bool]) -> int:
    return connection.execute(sa.select(sa.func.count()).where(condition)).scalar_one()


def _report_dropped(assistants: Sequence[str], why: str) -> None:
    for assistant in assistants:
        metrics.WEBHOOK_EVENTS.labels(assistant, "dropped").inc()
    for assistant in set(assistants):
        log.error(f"webhook events were dropped: {why}", extra={"assistant": assistant})
