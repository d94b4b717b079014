"""Adds what the desk stores, and fills in each turn's reason and the hourly figures. No text changes."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

_PAGE = 500
_conversations = sa.table("conversations", *map(sa.column, ("uid", "assistant")))
_turns = sa.table(
    "conversation_turns",
    *map(sa.column, ("conversation", "position", "reply", "created_at", "reason")),
)


def upgrade() -> None:
    op.add_column("conversation_turns", sa.Column("reason", sa.Text))
    op.create_index("ix_conversation_turns_created_at", "conversation_turns", ["created_at"])
    op.create_table(
        "reply_feedback",
        sa.Column("assistant", sa.Text, primary_key=True),
        sa.Column("reply", sa.Text, primary_key=True),
        _conversation_column(),
        sa.Column("position", sa.Integer),
        sa.Column("thumb", sa.Text, nullable=False),
        sa.Column("given_at", sa.Double, nullable=False, index=True),
    )
    hourly = op.create_table(
        "hourly_figures",
        sa.Column("assistant", sa.Text, primary_key=True),
        sa.Column("hour", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("amount", sa.Double, nullable=False),
    )
    op.create_table(
        "user_rates",
        sa.Column("scope", sa.Text, primary_key=True),
        sa.Column("messages", sa.Integer, nullable=False),
        sa.Column("ends_at", sa.Double, nullable=False),
    )
    op.create_table(
        "webhook_outbox",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("assistant", sa.Text, nullable=False),
        sa.Column("user_id", sa.Text, index=True),
        _conversation_column(),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False, index=True),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("last_error", sa.Text),
    )
    op.create_table(
        "pending_uploads",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("collection", sa.Text, nullable=False),
        sa.Column("plan", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
    )

    connection = op.get_bind()
    figures: Counter[tuple[str, int, str]] = Counter()
    for page in _pages(connection):
        _convert(connection, page, figures)
    rows = [
        {"assistant": assistant, "hour": hour, "name": name, "amount": float(amount)}
        for (assistant, hour, name), amount in figures.items()
    ]
    op.bulk_insert(hourly, rows)


def _conversation_column() -> sa.Column[str]:
    reference = sa.ForeignKey("conversations.uid", ondelete="CASCADE")
    return sa.Column("conversation", sa.Text, reference, index=True)


def _pages(connection: sa.Connection) -> Iterator[dict[str, str]]:
    """Each conversation's assistant, by its uid."""
    query, last = _conversations.select().order_by(_conversations.c.uid).limit(_PAGE), ""
    while rows := connection.execute(query.where(_conversations.c.uid > last)).all():
        yield {row.uid: row.assistant for row in rows}
        last = rows[-1].uid


def _convert(
    connection: sa.Connection, assistants: dict[str, str], figures: Counter[tuple[str, int, str]]
) -> None:
    changes = []
    for turn in connection.execute(_turns.select().where(_turns.c.conversation.in_(list(assistants)))):
        reply = json.loads(turn.reply)
        changes.append({"uid": turn.conversation, "place": turn.position, "reason": reply["reason"]})
        for name, amount in _figures_of(reply).items():
            figures[assistants[turn.conversation], int(turn.created_at // 3600), name] += amount
    if changes:
        where = (_turns.c.conversation == sa.bindparam("uid"), _turns.c.position == sa.bindparam("place"))
        connection.execute(_turns.update().where(*where), changes)


def _figures_of(reply: dict[str, Any]) -> dict[str, Any]:
    is_alert = reply["reason"] == "emergency"
    return {
        "replies": 1,
        "answered": reply["reason"] in ("answered", "quoted"),
        "alerts": is_alert,
        "hand_overs": reply["action"] == "contact_support" and not is_alert,
        "cost_usd": reply["usage"]["cost_usd"] or 0,
    }
