"""A store's format version, and bringing it up to date."""

import logging
from pathlib import Path

import sqlalchemy as sa

from service_kit.errors import StartupError

log = logging.getLogger(__name__)

# Any number that other users of the database are unlikely to lock.
_POSTGRES_LOCK = 0x6368616A61


def format_table(name: str) -> str:
    return f"{name}_format"


def migrate(connection: sa.Connection, name: str, revisions: Path) -> None:
    """`revisions` holds only Alembic revision files, with the ids 1, 2, 3... The last is the format."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_POSTGRES_LOCK)))
    table = sa.table(format_table(name), sa.column("version_num"))
    stored = (
        int(connection.scalar(table.select()) or 0) if sa.inspect(connection).has_table(table.name) else 0
    )
    newest = len(list(revisions.glob("[!.]*.py")))
    if stored > newest:
        raise StartupError(
            f"the {name} store has format {stored}, newer than this release's {newest}: "
            "upgrade Chaja, or restore a backup"
        )
    if stored < newest:
        _upgrade(connection, name, stored, revisions)


def _upgrade(connection: sa.Connection, name: str, stored: int, revisions: Path) -> None:
    # Importing Alembic would add a tenth to every start.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": format_table(name)})
    config.set_main_option("script_location", "service_kit:alembic_env")
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", str(revisions).replace("%", "%%"))
    if stored:
        log.info("migrating the %s store from format %d", name, stored)
    command.upgrade(config, "head")
    if stored:
        log.info("migrated the %s store", name)
