"""The catalog's tables as the newest migration leaves them, and a document's form in them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from embed_service.keys import text_key

MIGRATIONS = Path(__file__).with_name("migrations")

schema = sa.MetaData()

collections = sa.Table(
    "collections",
    schema,
    sa.Column("name", sa.Text, primary_key=True),
    # Random: tells a collection from a dropped one of the same name.
    sa.Column("birth", sa.Text),
    sa.Column("revision", sa.BigInteger),
    # Random at each commit, so that a restored backup never repeats a revision with other content.
    sa.Column("stamp", sa.Text),
)
documents = sa.Table(
    "documents",
    schema,
    sa.Column("collection", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("source", sa.Text),
    sa.Column("revision", sa.BigInteger),
    sa.Column("digest", sa.LargeBinary),
    # Title, text and metadata as JSON, which also escapes the NUL that PostgreSQL cannot hold.
    sa.Column("content", sa.Text),
)
tombstones = sa.Table(
    "tombstones",
    schema,
    sa.Column("collection", sa.Text, primary_key=True),
    sa.Column("revision", sa.BigInteger, primary_key=True),
    # A hash, because a deleted document's id may itself be personal data.
    sa.Column("id_digest", sa.LargeBinary, primary_key=True),
)
sources = sa.Table(
    "sources",
    schema,
    sa.Column("collection", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("settings", sa.LargeBinary),
)


@dataclass(frozen=True, slots=True)
class Record:
    """A document as the catalog stores it."""

    id: str
    source: str
    # Covers the whole document: equal digests mean that nothing changed.
    digest: bytes
    content: str

    @classmethod
    def encode(cls, id: str, source: str, title: str, text: str, metadata: dict[str, Any]) -> Self:
        fields = {"title": title, "text": text, "metadata": metadata}
        content = json.dumps(fields, ensure_ascii=False, sort_keys=True)
        return cls(id, source, text_key(f"{id}\0{source}\0{content}"), content)

    def decode(self) -> tuple[str, str, dict[str, Any]]:
        """The title, the text and the metadata."""
        fields = json.loads(self.content)
        return fields["title"], fields["text"], fields["metadata"]
