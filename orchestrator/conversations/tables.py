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
    sa.Column("created_at", sa.Double, nullable=False, index=True),
    # The reply's, to filter by.
    sa.Column("reason", sa.Text),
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

# A reply to a one-off question has no conversation and no position.
feedback = sa.Table(
    "reply_feedback",
    metadata,
    sa.Column("assistant", sa.Text, primary_key=True),
    sa.Column("reply", sa.Text, primary_key=True),
    sa.Column("conversation", sa.Text, sa.ForeignKey("conversations.uid", ondelete="CASCADE"), index=True),
    sa.Column("position", sa.Integer),
    sa.Column("thumb", sa.Text, nullable=False),
    sa.Column("given_at", sa.Double, nullable=False, index=True),
)

# Counts and costs, which name no user. By the hour since 1970, so that the time zone can change.
figures = sa.Table(
    "hourly_figures",
    metadata,
    sa.Column("assistant", sa.Text, primary_key=True),
    sa.Column("hour", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("amount", sa.Double, nullable=False),
)

# Each user's messages in their current window, under a hash, when replicas share the store.
rates = sa.Table(
    "user_rates",
    metadata,
    sa.Column("scope", sa.Text, primary_key=True),
    sa.Column("messages", sa.Integer, nullable=False),
    sa.Column("ends_at", sa.Double, nullable=False),
)

# Events that a webhook has not accepted yet.
outbox = sa.Table(
    "webhook_outbox",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("assistant", sa.Text, nullable=False),
    sa.Column("user_id", sa.Text, index=True),
    sa.Column("conversation", sa.Text, sa.ForeignKey("conversations.uid", ondelete="CASCADE"), index=True),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("due_at", sa.Double, nullable=False, index=True),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("last_error", sa.Text),
)

# What a previewed file would store (as JSON), until it is confirmed. Never its internal text.
uploads = sa.Table(
    "pending_uploads",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("collection", sa.Text, nullable=False),
    sa.Column("plan", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
)

# Joins a conversation to its newest turn.
is_last_turn = sa.and_(
    turns.c.conversation == conversations.c.uid, turns.c.position == conversations.c.turns - 1
)
