"""Copies a data folder's SQLite stores, also while the services run. The copy is itself a data folder."""

import argparse
import sqlite3
import sys
from contextlib import closing
from pathlib import Path


def back_up(data_dir: Path, destination: Path) -> list[Path]:
    stores = [path for path in sorted(data_dir.glob("*/*.sqlite3")) if path.stem == path.parent.name]
    if not stores:
        raise FileNotFoundError(f"{data_dir} holds no SQLite store; PostgreSQL is backed up with pg_dump")
    if destination.exists():
        raise FileExistsError(f"{destination} exists already; name a new folder")
    # Under another name until it is whole, so that half a backup is never restored.
    partial = destination.with_name(f"{destination.name}.partial")
    for store in stores:
        copy = partial / store.relative_to(data_dir)
        copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(store, timeout=30)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
    partial.rename(destination)
    return stores


def main() -> None:
    parser = argparse.ArgumentParser("python -m service_kit.backup", description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("destination", type=Path, help="a folder that does not exist yet")
    arguments = parser.parse_args()
    try:
        stores = back_up(arguments.data_dir, arguments.destination)
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"no backup was made: {error}")
    print(f"copied {' and '.join(store.stem for store in stores)} to {arguments.destination}")


if __name__ == "__main__":
    main()
