"""Queries on the questions that found no answer."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from orchestrator import limits
from orchestrator.config.schema import AssistantConfig
from orchestrator.conversations.address import digest
from orchestrator.conversations.masking import mask
from orchestrator.conversations.tables import unanswered
from orchestrator.errors import ApiError


@dataclass(frozen=True, slots=True)
class Question:
    # A hash of the text, so it never comes to mean another question.
    id: str
    question: str
    count: int
    last_asked_at: datetime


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


def most_asked(
    connection: sa.Connection, config: AssistantConfig, limit: int | None = None
) -> list[Question]:
    count, last = sa.func.count(), sa.func.max(unanswered.c.asked_at)
    query = sa.select(unanswered.c.question, count, last).where(unanswered.c.assistant == config.name)
    query = query.group_by(unanswered.c.question).order_by(count.desc(), last.desc()).limit(limit)
    # Format 1 kept personal data in clear.
    return [
        Question(
            _id_of(text), mask(text, config.public_contacts), times, datetime.fromtimestamp(int(at), UTC)
        )
        for text, times, at in connection.execute(query)
    ]


def with_ids(connection: sa.Connection, config: AssistantConfig, ids: Collection[str]) -> list[Question]:
    """Most asked first. Ids that are gone are passed over, unless all are."""
    wanted = set(ids)
    if found := [question for question in most_asked(connection, config) if question.id in wanted]:
        return found
    raise ApiError(404, "there is no such unanswered question")


def delete(connection: sa.Connection, assistant: str, questions: Collection[Question]) -> None:
    """Every time that they were asked."""
    ids = {each.id for each in questions}
    stored = connection.scalars(sa.select(unanswered.c.question).filter_by(assistant=assistant).distinct())
    texts = [text for text in stored if _id_of(text) in ids]
    connection.execute(
        sa.delete(unanswered).where(unanswered.c.assistant == assistant, unanswered.c.question.in_(texts))
    )


def asked_by(connection: sa.Connection, user_id: str) -> list[tuple[str, str, float]]:
    """The assistant, the question and the time."""
    query = sa.select(unanswered).where(unanswered.c.user_id == user_id).order_by(unanswered.c.id)
    return [(row.assistant, row.question, row.asked_at) for row in connection.execute(query)]


def _id_of(text: str) -> str:
    return digest(text)[:16]
