"""The catalog's tables as the newest migration leaves them, and a document's form in them."""

import json
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from chaja import Document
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
    # Not the id itself, which may be personal too.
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
    id: str
    source: str
    # Of the whole document: equal digests mean that nothing changed.
    digest: bytes
    content: str

    @classmethod
    def of(cls, document: Document) -> "Record":
        fields = {"title": document.title, "text": document.text, "metadata": document.metadata}
        content = json.dumps(fields, ensure_ascii=False, sort_keys=True)
        return cls(
            document.id, document.source, text_key(f"{document.id}\0{document.source}\0{content}"), content
        )

    def document(self) -> Document:
        return Document(id=self.id, source=self.source, **json.loads(self.content))
