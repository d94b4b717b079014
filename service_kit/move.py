"""Copies one SQLite store, whatever its tables, into PostgreSQL in one verified transaction."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from service_kit import process
from service_kit.database import open_database, postgres_engine
from service_kit.errors import StartupError
from service_kit.migrations import format_table, migrate
from service_kit.settings import ServiceSettings
from service_kit.sql.sqlite_files import path_of

_ROWS_AT_ONCE = 200


class MoveSettings(ServiceSettings):
    """Copies this service's SQLite store to CHAJA_DATABASE_URL. Stop the service first."""

    dry_run: bool = False
    """Only check that the store can be read and that PostgreSQL can take it."""


def main(module: str, name: str, migrations: Path) -> None:
    async def run(settings: MoveSettings) -> None:
        print(f"{name}: {move(settings, name, migrations)}")

    process.run(module, MoveSettings, run)


def move(settings: MoveSettings, name: str, migrations: Path) -> str:
    """Returns what was done. The SQLite store keeps its data."""
    if not settings.database_url:
        raise StartupError("set CHAJA_DATABASE_URL to the PostgreSQL database to move to")
    if not path_of(settings.data_dir, name).exists():
        return f"{settings.data_dir} has no such store, so there is nothing to move"
    engine = postgres_engine(settings.database_url.get_secret_value())
    embedded = settings.model_copy(update={"database_url": None})
    try:
        with (
            open_database(embedded, name, migrations) as database,
            database.read() as source,
            engine.connect() as target,
        ):
            outcome = _move(source, target, name, migrations, settings.dry_run)
            if not settings.dry_run:
                target.commit()
            return outcome
    except sa.exc.DBAPIError as error:
        # Later lines can quote a row.
        cause = str(error.orig).partition("\n")[0]
        raise StartupError(f"cannot move the {name} store: {cause}. It is safe to try again") from None
    finally:
        engine.dispose()


def _move(source: sa.Connection, target: sa.Connection, name: str, migrations: Path, dry_run: bool) -> str:
    is_new = not sa.inspect(target).has_table(format_table(name))
    migrate(target, name, migrations)
    schema = sa.MetaData()
    schema.reflect(source, only=lambda table, _: table != format_table(name))
    # Each table as either database declares it, those that others refer to first.
    pairs = [
        (each, sa.Table(each.name, sa.MetaData(), autoload_with=target)) for each in schema.sorted_tables
    ]
    for _, copy in pairs:
        target.execute(sa.text(f'LOCK TABLE "{copy.name}" IN EXCLUSIVE MODE'))
        if is_new:  # A migration may have put rows in, which the source has too.
            target.execute(copy.delete())

    def difference() -> str | None:
        differing = (table for table, copy in pairs if _digest(source, table) != _digest(target, copy))
        return next((table.name for table in differing), None)

    if any(target.scalar(sa.select(sa.exists().select_from(copy))) for _, copy in pairs):
        if table_name := difference():
            raise StartupError(
                f"PostgreSQL already holds other {name} data (see its table {table_name}); "
                "name an empty database"
            )
        return "PostgreSQL already holds exactly this data"
    if dry_run:
        return "ready to move"
    count = sum(_copy(source, table, target, copy) for table, copy in pairs)
    if table_name := difference():
        raise StartupError(f"the copy of {table_name} differs from the original, so {name} was not moved")
    return f"copied and verified {count:,} rows"


def _copy(source: sa.Connection, table: sa.Table, target: sa.Connection, copy: sa.Table) -> int:
    count = 0
    for rows in _batches(source, table):
        target.execute(copy.insert(), rows)
        count += len(rows)
    # Or the next row would be given a number that a copied one has.
    if (serial := copy.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(f'"{copy.name}"', serial.name)
        target.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
    return count


def _digest(connection: sa.Connection, table: sa.Table) -> int:
    """A sum of the rows' hashes, since the two databases sort text differently."""
    rows = (repr(sorted(row.items())) for batch in _batches(connection, table) for row in batch)
    return sum(int.from_bytes(hashlib.sha256(row.encode()).digest()) for row in rows)


def _batches(connection: sa.Connection, table: sa.Table) -> Iterator[Sequence[dict[str, Any]]]:
    with connection.execute(table.select().execution_options(yield_per=_ROWS_AT_ONCE)) as result:
        for rows in result.mappings().partitions():
            yield [{str(column): _comparable(value) for column, value in row.items()} for row in rows]


def _comparable(value: Any) -> Any:
    """SQLite keeps times without their zone, which is UTC."""
    if isinstance(value, datetime):
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    return value
