"""Phrasings, their leases, and each document's vectors and analysis."""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    def key(name: str, kind: type[sa.Text | sa.LargeBinary] = sa.Text) -> sa.schema.SchemaItem:
        return sa.Column(name, kind, primary_key=True)

    op.add_column("documents", sa.Column("search_key", sa.LargeBinary))
    unphrased = op.create_table(
        "unphrased",
        sa.Column(
            "collection", sa.Text, sa.ForeignKey("collections.name", ondelete="CASCADE"), primary_key=True
        ),
        key("id"),
        sa.Column("characters", sa.Integer, nullable=False),
        sa.Column("leased_until", sa.Double, nullable=False),
    )
    # No foreign key: vectors are stored before the commit that may create their collection.
    op.create_table(
        "vectors",
        key("collection"),
        key("search_key", sa.LargeBinary),
        key("model"),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("passages", sa.Integer, nullable=False),
        sa.Column("vector_keys", sa.LargeBinary, nullable=False),
        sa.Column("halves", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "analyses",
        key("collection"),
        key("search_key", sa.LargeBinary),
        sa.Column("maker", sa.Text, nullable=False),
        sa.Column("analysis", sa.LargeBinary, nullable=False),
    )
    _fill(op.get_bind(), unphrased)
    op.create_index("documents_by_search_key", "documents", ["collection", "search_key"])
    if op.get_bind().dialect.name == "postgresql":
        # So that a replica of the older release, still running, cannot add a row without it.
        op.alter_column("documents", "search_key", nullable=False)


def _fill(connection: sa.Connection, unphrased: sa.Table) -> None:
    page = sa.text(
        "SELECT collection, id, content FROM documents WHERE (collection, id) > (:collection, :id) "
        "ORDER BY collection, id LIMIT 200"
    )
    update = sa.text("UPDATE documents SET search_key = :key WHERE collection = :collection AND id = :id")
    last = {"collection": "", "id": ""}
    while rows := connection.execute(page, last).all():
        keyed, waiting = [], []
        for collection, id, content in rows:
            last = {"collection": collection, "id": id}
            fields = json.loads(content)
            title, text = fields["title"], fields["text"]
            searched = json.dumps([title, text], ensure_ascii=False).encode()
            keyed.append({**last, "key": hashlib.blake2b(searched, digest_size=16).digest()})
            waiting.append({**last, "characters": len(title) + len(text), "leased_until": 0})
        connection.execute(update, keyed)
        connection.execute(unphrased.insert(), waiting)
