"""Queries on the questions that found no answer."""

import time

import sqlalchemy as sa

from orchestrator import limits
from orchestrator.conversations import deletion
from orchestrator.conversations.address import digest
from orchestrator.conversations.store import lock
from orchestrator.conversations.tables import unanswered


def add(
    connection: sa.Connection,
    assistant: str,
    question: str,
    user_id: str | None,
    conversation: str | None = None,
) -> None:
    row = {"assistant": assistant, "question": question, "user_id": user_id, "conversation": conversation}
    insert = sa.insert(unanswered).returning(unanswered.c.id)
    newest = connection.execute(insert, row | {"asked_at": time.time()}).scalar_one()
    connection.execute(sa.delete(unanswered).where(unanswered.c.id <= newest - limits.UNANSWERED_QUESTIONS))


def add_unless_deleted(
    connection: sa.Connection, assistant: str, question: str, user_id: str | None, asked_at: float
) -> None:
    if user_id:
        lock(connection, digest(user_id))
        if deletion.happened_since(connection, {digest(user_id)}, asked_at):
            return
    add(connection, assistant, question, user_id)


def most_asked(connection: sa.Connection, assistant: str, limit: int) -> list[tuple[str, int, float]]:
    """Each question, how often it was asked, and when last."""
    count, last = sa.func.count(), sa.func.max(unanswered.c.asked_at)
    query = sa.select(unanswered.c.question, count, last).where(unanswered.c.assistant == assistant)
    query = query.group_by(unanswered.c.question).order_by(count.desc(), last.desc()).limit(limit)
    return [(question, times, at) for question, times, at in connection.execute(query)]


def asked_by(connection: sa.Connection, user_id: str) -> list[tuple[str, str, float]]:
    """The assistant, the question and the time."""
    query = sa.select(unanswered).where(unanswered.c.user_id == user_id).order_by(unanswered.c.id)
    return [(row.assistant, row.question, row.asked_at) for row in connection.execute(query)]
