"""Commands on a deployment's data folder."""

import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from chaja_cli.arguments import variable
from chaja_cli.errors import CommandError
from chaja_cli.output import say
from service_kit.backup import BackupError, back_up
from service_kit.settings import ServiceSettings

# Each service moves its own store, since only it knows the store's format.
_MOVERS = ("embed_service.move", "orchestrator.move")


def declare_backup(command: ArgumentParser) -> None:
    command.set_defaults(run=backup)
    command.add_argument("destination", metavar="FOLDER", type=Path, help="a folder that does not exist yet")
    _add_data_dir(command)


def declare_move(command: ArgumentParser) -> None:
    command.set_defaults(run=move)
    command.epilog = "Stop the services, and name the database in CHAJA_DATABASE_URL."
    _add_data_dir(command)


def backup(args: Namespace) -> None:
    # Any SQLite files are then from before a move, and a copy of them would pass for today's data.
    if variable("DATABASE_URL"):
        raise CommandError("CHAJA_DATABASE_URL is set, so the data is in PostgreSQL: back it up with pg_dump")
    try:
        say(back_up(args.data_dir, args.destination))
    except BackupError as error:
        raise CommandError(str(error)) from None


def move(args: Namespace) -> None:
    if not variable("DATABASE_URL"):
        raise CommandError("set CHAJA_DATABASE_URL to the PostgreSQL database to move to", 2)
    if not any(args.data_dir.glob("*/*.sqlite3")):
        raise CommandError(f"{args.data_dir} holds no SQLite store; name the data folder with --data-dir")
    # Both stores are checked before either is copied.
    for options in (["--dry-run"], []):
        for module in _MOVERS:
            command = [sys.executable, "-P", "-m", module, f"--data-dir={args.data_dir}", "--log-format=text"]
            if subprocess.run([*command, *options], check=False).returncode:
                raise CommandError(f"the move did not finish; {args.data_dir} still has all its data")
    say("Start the services with this CHAJA_DATABASE_URL.")
    say(f"Later deletes will not reach the SQLite files in {args.data_dir}: remove them once all is well.")


def _add_data_dir(command: ArgumentParser) -> None:
    default = variable("DATA_DIR") or ServiceSettings.model_fields["data_dir"].default
    command.add_argument(
        "--data-dir",
        metavar="PATH",
        type=Path,
        default=default,
        help="default: %(default)s",
    )
