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


def most_asked(connection: sa.Connection, config: AssistantConfig, limit: int) -> list[Question]:
    rows = connection.execute(_counted(config.name).limit(limit))
    return [_question(config, *row) for row in rows]


def count(connection: sa.Connection, assistant: str) -> int:
    """Of different questions."""
    different = sa.func.count(unanswered.c.question.distinct())
    return connection.execute(sa.select(different).where(unanswered.c.assistant == assistant)).scalar_one()


def with_ids(connection: sa.Connection, config: AssistantConfig, ids: Collection[str]) -> list[Question]:
    """Most asked first. Ids that are gone are passed over, unless all are."""
    wanted, rows = set(ids), connection.execute(_counted(config.name))
    if found := [_question(config, *row) for row in rows if _id_of(row.question) in wanted]:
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


def _counted(assistant: str) -> sa.Select[str, int, float]:
    times, last = sa.func.count(), sa.func.max(unanswered.c.asked_at)
    query = sa.select(unanswered.c.question, times, last).where(unanswered.c.assistant == assistant)
    return query.group_by(unanswered.c.question).order_by(times.desc(), last.desc())


def _question(config: AssistantConfig, text: str, times: int, last: float) -> Question:
    # Format 1 kept personal data in clear.
    shown = mask(text, config.public_contacts)
    return Question(_id_of(text), shown, times, datetime.fromtimestamp(int(last), UTC))


def _id_of(text: str) -> str:
    return digest(text)[:16]
