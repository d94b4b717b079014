"""Collections, documents, tombstones and sources."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    def collection() -> sa.Column[str]:
        return sa.Column(
            "collection", sa.Text, sa.ForeignKey("collections.name", ondelete="CASCADE"), primary_key=True
        )

    op.create_table(
        "collections",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("birth", sa.Text, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("stamp", sa.Text, nullable=False),
    )
    op.create_table(
        "documents",
        collection(),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("digest", sa.LargeBinary, nullable=False),
        sa.Column("content", sa.Text, nullable=False),
        sa.Index("documents_by_revision", "collection", "revision"),
        sa.Index("documents_by_source", "collection", "source"),
    )
    op.create_table(
        "tombstones",
        collection(),
        sa.Column("revision", sa.BigInteger, primary_key=True),
        sa.Column("id_digest", sa.LargeBinary, primary_key=True),
    )
    op.create_table(
        "sources",
        collection(),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("settings", sa.LargeBinary, nullable=False),
    )
