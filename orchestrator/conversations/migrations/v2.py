"""Adds what the desk stores, and masks the personal data that format 1 kept in clear."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

from orchestrator.conversations.masking import mask, mask_reply, values_in

revision = "2"
down_revision = "1"

_PAGE = 500
_conversations = sa.table("conversations", *map(sa.column, ("uid", "assistant", "summary")))
_turns = sa.table(
    "conversation_turns",
    *map(sa.column, ("conversation", "position", "message", "reply", "created_at", "reason")),
)
_unanswered = sa.table("unanswered_questions", sa.column("id"), sa.column("question"))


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
    for page in _pages(connection, _conversations, _conversations.c.uid):
        _convert(connection, page, figures)
    rows = [
        {"assistant": assistant, "hour": hour, "name": name, "amount": float(amount)}
        for (assistant, hour, name), amount in figures.items()
    ]
    op.bulk_insert(hourly, rows)
    for page in _pages(connection, _unanswered, _unanswered.c.id):
        for row in page:
            if (masked := mask(row.question)) != row.question:
                connection.execute(_unanswered.update().filter_by(id=row.id).values(question=masked))


def _conversation_column() -> sa.Column[str]:
    reference = sa.ForeignKey("conversations.uid", ondelete="CASCADE")
    return sa.Column("conversation", sa.Text, reference, index=True)


def _pages(
    connection: sa.Connection, table: sa.TableClause, key: sa.ColumnClause[Any]
) -> Iterator[list[Any]]:
    query = table.select().order_by(key).limit(_PAGE)
    page = list(connection.execute(query))
    while page:
        yield page
        page = list(connection.execute(query.where(key > getattr(page[-1], key.name))))


def _convert(connection: sa.Connection, page: list[Any], figures: Counter[tuple[str, int, str]]) -> None:
    turns: dict[str, list[Any]] = {conversation.uid: [] for conversation in page}
    for turn in connection.execute(_turns.select().where(_turns.c.conversation.in_(list(turns)))):
        turns[turn.conversation].append(turn)
    changes = []
    for conversation in page:
        private, quoted = values_in(turn.message for turn in turns[conversation.uid]), []
        for turn in turns[conversation.uid]:
            reply = json.loads(turn.reply)
            quotes = [source["quote"] for source in reply["sources"]]
            quoted += quotes
            reply["answer"] = mask_reply(reply["answer"], private, quotes)
            changes.append(
                {"uid": conversation.uid, "place": turn.position, "message": mask(turn.message, quotes)}
                | {"reply": json.dumps(reply, ensure_ascii=False), "reason": reply["reason"]}
            )
            for name, amount in _figures_of(reply).items():
                figures[conversation.assistant, int(turn.created_at // 3600), name] += amount
        if (summary := mask(conversation.summary, quoted)) != conversation.summary:
            connection.execute(
                _conversations.update().filter_by(uid=conversation.uid).values(summary=summary)
            )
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
