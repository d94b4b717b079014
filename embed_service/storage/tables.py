"""The catalog's tables as the newest migration leaves them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa

T = TypeVar("T")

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
    # A `Content` as JSON, which also escapes the NUL that PostgreSQL cannot hold.
    sa.Column("content", sa.Text),
    # Finds its vectors and its analysis. Documents that are searched by the same words share them.
    sa.Column("search_key", sa.LargeBinary),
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
# The documents that have no written phrasings yet.
unphrased = sa.Table(
    "unphrased",
    schema,
    sa.Column("collection", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("characters", sa.Integer),
    # In Unix seconds, as are all times here.
    sa.Column("leased_until", sa.Double),
)

# The last two tables are derived from the documents. What is missing from them is made again.
vectors = sa.Table(
    "vectors",
    schema,
    sa.Column("collection", sa.Text, primary_key=True),
    sa.Column("search_key", sa.LargeBinary, primary_key=True),
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("made_at", sa.Double),
    # The other columns are those of `Packed`.
    sa.Column("passages", sa.Integer),
    sa.Column("vector_keys", sa.LargeBinary),
    sa.Column("halves", sa.LargeBinary),
)
analyses = sa.Table(
    "analyses",
    schema,
    sa.Column("collection", sa.Text, primary_key=True),
    sa.Column("search_key", sa.LargeBinary, primary_key=True),
    # A hash of the code and the model that made it.
    sa.Column("maker", sa.Text),
    sa.Column("analysis", sa.LargeBinary),
)


def chunks(values: Iterable[T], size: int = 1_000) -> Iterator[list[T]]:
    """Databases cap a statement's parameters."""
    rest = iter(values)
    while chunk := list(islice(rest, size)):
        yield chunk
