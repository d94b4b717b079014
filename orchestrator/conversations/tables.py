"""The store's current format. A change here needs a file in migrations/. Times are Unix seconds."""

import sqlalchemy as sa

metadata = sa.MetaData()

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")

conversations = sa.Table(
    "conversations",
    metadata,
    # Random, so that work for a deleted conversation cannot land in a new one with the same id.
    sa.Column("uid", sa.Text, primary_key=True),
    sa.Column("assistant", sa.Text, nullable=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("user_id", sa.Text, nullable=False, index=True),
    sa.Column("turns", sa.Integer, nullable=False),
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("summarised_turns", sa.Integer, nullable=False),
    sa.UniqueConstraint("assistant", "id"),
)

# A message and its reply (as JSON) share a row, so a turn is stored whole or not at all.
turns = sa.Table(
    "conversation_turns",
    metadata,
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

unanswered = sa.Table(
    "unanswered_questions",
    metadata,
    sa.Column("id", _SERIAL, primary_key=True),
    sa.Column("assistant", sa.Text, nullable=False),
    sa.Column("question", sa.Text, nullable=False),
    sa.Column("user_id", sa.Text, index=True),
    sa.Column("conversation", sa.Text, sa.ForeignKey("conversations.uid", ondelete="CASCADE"), index=True),
    sa.Column("asked_at", sa.Double, nullable=False),
)

# Recent deletions, as hashes. They stop turns that were already running, and clear other replicas' caches.
deletions = sa.Table(
    "conversation_deletions",
    metadata,
    sa.Column("scope", sa.Text, primary_key=True),
    sa.Column("deleted_at", sa.Double, nullable=False, index=True),
)

# Who is next in each conversation, when replicas share the store.
queue = sa.Table(
    "conversation_queue",
    metadata,
    sa.Column("ticket", _SERIAL, primary_key=True),
    sa.Column("line", sa.Text, nullable=False, index=True),
    sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
)
