"""The first format of the conversation store."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "conversations",
        sa.Column("uid", sa.Text, primary_key=True),
        sa.Column("assistant", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("user_id", sa.Text, nullable=False, index=True),
        sa.Column("turns", sa.Integer, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("summarised_turns", sa.Integer, nullable=False),
        sa.UniqueConstraint("assistant", "id"),
    )
    op.create_table(
        "conversation_turns",
        sa.Column(
            "conversation", sa.Text, sa.ForeignKey("conversations.uid", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("reply", sa.Text, nullable=False),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.UniqueConstraint("conversation", "idempotency_key"),
    )
    op.create_table(
        "unanswered_questions",
        sa.Column("id", _SERIAL, primary_key=True),
        sa.Column("assistant", sa.Text, nullable=False),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("user_id", sa.Text, index=True),
        sa.Column(
            "conversation", sa.Text, sa.ForeignKey("conversations.uid", ondelete="CASCADE"), index=True
        ),
        sa.Column("asked_at", sa.Double, nullable=False),
    )
    op.create_table(
        "conversation_deletions",
        sa.Column("scope", sa.Text, primary_key=True),
        sa.Column("deleted_at", sa.Double, nullable=False, index=True),
    )
    op.create_table(
        "conversation_queue",
        sa.Column("ticket", _SERIAL, primary_key=True),
        sa.Column("line", sa.Text, nullable=False, index=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
