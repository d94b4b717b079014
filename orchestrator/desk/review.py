"""Queries for looking back: thumbs, conversations that fit a filter, and the figures of each day."""

import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from orchestrator.conversations.store import upsert
from orchestrator.conversations.tables import conversations, feedback, figures, is_last_turn, turns
from orchestrator.conversations.turns import Thumb
from orchestrator.desk.ledger import HOUR_SECONDS, end_of, first_hour_from, start_of
from orchestrator.errors import ApiError

# A conversation's last turn's time and its uid: where a page ends.
Cursor = tuple[float, str]

_with_feedback = turns.outerjoin(
    feedback,
    sa.and_(feedback.c.conversation == turns.c.conversation, feedback.c.position == turns.c.position),
)


@dataclass(frozen=True, slots=True)
class TurnFilter:
    assistant: str
    start: float | None = None
    end: float | None = None
    reason: str | None = None
    thumb: Thumb | None = None

    def conditions(self) -> list[sa.ColumnElement[bool]]:
        return [
            *([turns.c.created_at >= self.start] if self.start is not None else []),
            *([turns.c.created_at < self.end] if self.end is not None else []),
            *([turns.c.reason == self.reason] if self.reason else []),
            *([feedback.c.thumb == self.thumb] if self.thumb else []),
        ]


@dataclass(frozen=True, slots=True)
class ConversationLine:
    id: str
    user_id: str
    first_message: str
    turns: int
    last_message_at: datetime
    # How many of its replies had each reason.
    reasons: dict[str, int]
    thumbs_up: int
    thumbs_down: int


@dataclass(frozen=True, slots=True)
class Day:
    date: date
    replies: int
    answered: int
    # None on a day without replies.
    share_answered: float | None
    hand_overs: int
    alerts: int
    thumbs_up: int
    thumbs_down: int
    cost_usd: float


def set_thumb(connection: sa.Connection, assistant: str, reply_id: str, thumb: Thumb | None) -> None:
    """A reply to a one-off question is not stored, so its id is taken on trust."""
    uid, _, position = reply_id.partition("-")
    row: dict[str, Any] = {"thumb": thumb, "given_at": time.time()}
    if position:
        query = sa.select(conversations.c.turns).filter_by(uid=uid, assistant=assistant)
        if int(position) >= (connection.scalar(query.with_for_update(read=True)) or 0):
            raise ApiError(404, "there is no such reply")
        row |= {"conversation": uid, "position": int(position)}
    if thumb is None:
        connection.execute(sa.delete(feedback).filter_by(assistant=assistant, reply=reply_id))
        return
    insert = upsert(connection, feedback).values(assistant=assistant, reply=reply_id, **row)
    connection.execute(insert.on_conflict_do_update(index_elements=list(feedback.primary_key), set_=row))


def list_conversations(
    connection: sa.Connection, wanted: TurnFilter, after: Cursor | None, limit: int
) -> tuple[list[ConversationLine], Cursor | None]:
    """Those with a turn that fits, the latest first, and where the next page starts."""
    order = (turns.c.created_at, conversations.c.uid)
    query = sa.select(conversations, turns.c.created_at).join(turns, is_last_turn)
    query = query.where(conversations.c.assistant == wanted.assistant)
    if conditions := wanted.conditions():
        fitting = sa.select(turns.c.conversation).select_from(_with_feedback).where(*conditions)
        query = query.where(conversations.c.uid.in_(fitting.correlate(None)))
    if after:
        query = query.where(sa.tuple_(*order) < after)
    rows = connection.execute(query.order_by(*(each.desc() for each in order)).limit(limit + 1)).all()
    page = rows[:limit]

    on_page = turns.c.conversation.in_([row.uid for row in page])
    openings = sa.select(turns.c.conversation, turns.c.message).where(on_page, turns.c.position == 0)
    first_messages = {row.conversation: row.message for row in connection.execute(openings)}
    reasons: defaultdict[str, dict[str, int]] = defaultdict(dict)
    thumbs: defaultdict[tuple[str, str], int] = defaultdict(int)
    kinds = (turns.c.conversation, turns.c.reason, feedback.c.thumb)
    counts = sa.select(*kinds, sa.func.count()).select_from(_with_feedback).where(on_page).group_by(*kinds)
    for uid, reason, thumb, count in connection.execute(counts):
        reasons[uid][reason] = reasons[uid].get(reason, 0) + count
        thumbs[uid, thumb] += count
    lines = [
        ConversationLine(
            id=row.id,
            user_id=row.user_id,
            first_message=first_messages[row.uid],
            turns=row.turns,
            last_message_at=datetime.fromtimestamp(int(row.created_at), UTC),
            reasons=reasons[row.uid],
            thumbs_up=thumbs[row.uid, "up"],
            thumbs_down=thumbs[row.uid, "down"],
        )
        for row in page
    ]
    return lines, (page[-1].created_at, page[-1].uid) if len(rows) > limit else None


def turns_after(connection: sa.Connection, wanted: TurnFilter, last: Any, limit: int) -> list[Any]:
    """The turns that fit, oldest first, after the row `last` of the previous page."""
    order = (turns.c.created_at, turns.c.conversation, turns.c.position)
    query = sa.select(turns, conversations.c.id, conversations.c.user_id, feedback.c.thumb)
    query = query.select_from(_with_feedback.join(conversations, conversations.c.uid == turns.c.conversation))
    query = query.where(conversations.c.assistant == wanted.assistant, *wanted.conditions())
    if last:
        query = query.where(sa.tuple_(*order) > (last.created_at, last.conversation, last.position))
    return list(connection.execute(query.order_by(*order).limit(limit)))


def daily(
    connection: sa.Connection, assistant: str, first: date, last: date, timezone: ZoneInfo
) -> list[Day]:
    """Every day from the first to the last, also the quiet ones."""
    start, end = start_of(first, timezone), end_of(last, timezone)
    sums: defaultdict[date, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    hours = sa.select(
        sa.cast(figures.c.hour, sa.BigInteger) * HOUR_SECONDS, figures.c.name, figures.c.amount
    ).where(
        figures.c.assistant == assistant,
        figures.c.hour >= first_hour_from(start),
        figures.c.hour < first_hour_from(end),
    )
    thumbs = sa.select(feedback.c.given_at, feedback.c.thumb, sa.literal(1)).where(
        feedback.c.assistant == assistant, feedback.c.given_at >= start, feedback.c.given_at < end
    )
    for moment, name, amount in (*connection.execute(hours), *connection.execute(thumbs)):
        sums[datetime.fromtimestamp(moment, timezone).date()][name] += amount
    days = (first + timedelta(days=offset) for offset in range((last - first).days + 1))
    return [_day(day, sums[day]) for day in days]


def _day(day: date, sums: defaultdict[str, float]) -> Day:
    return Day(
        date=day,
        replies=int(sums["replies"]),
        answered=int(sums["answered"]),
        share_answered=round(sums["answered"] / sums["replies"], 4) if sums["replies"] else None,
        hand_overs=int(sums["hand_overs"]),
        alerts=int(sums["alerts"]),
        thumbs_up=int(sums["up"]),
        thumbs_down=int(sums["down"]),
        cost_usd=round(sums["cost_usd"], 9),
    )
