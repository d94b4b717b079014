"""The example collections and assistants that ship with the command."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from chaja import Client
from chaja_cli.errors import CommandError
from chaja_cli.indexing.plan import IndexOptions
from chaja_cli.indexing.sync import sync
from chaja_cli.output import warn
from chaja_examples import EXAMPLES

POLICY = "barter-policy"
COLLECTIONS = {
    POLICY: "barter/policy.md",
    "barter-listings": "barter/listings.jsonl",
    "pet-care": "pet/passages.jsonl",
}
_ASSISTANTS = ("barter/support.toml", "pet/pet.toml")


def install_examples(data_dir: Path) -> list[Path]:
    """Copies them where they can be written to, and returns the assistants' files."""
    folder = data_dir / "examples"
    for name in ("barter", "pet"):
        shutil.copytree(EXAMPLES / name, folder / name, dirs_exist_ok=True, copy_function=shutil.copyfile)
    records = folder / "pet/records.sqlite3"
    records.unlink(missing_ok=True)
    with closing(sqlite3.connect(records)) as database:
        database.executescript((folder / "pet/records.sql").read_text("utf-8"))
    return [folder / name for name in _ASSISTANTS]


def index_example(client: Client, collection: str) -> None:
    path = EXAMPLES / COLLECTIONS[collection]
    for outcome in sync(client, collection, [path], IndexOptions(source=path.name), lambda *_: None):
        if outcome.error:
            raise CommandError(f"{path}: {outcome.error}")
        warn(f"Indexed {collection}: {len(outcome.documents)} documents, {len(outcome.left_out)} left out")
