"""The `chaja` command. A command's module is imported only when it runs, so that help is instant."""

import io
import os
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module

from chaja_cli.commands import COMMANDS
from chaja_cli.errors import CommandError


def main(argv: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Its failures reach us as errors anyway.
    try:
        parser = _parser(argv)
        args = parser.parse_args(argv)
        if args.command is None:
            parser.print_help()
            return 2
        return _run(args)
    except KeyboardInterrupt:
        return 130


def _parser(argv: list[str]) -> ArgumentParser:
    parser = ArgumentParser(
        prog="chaja",
        description="Korean-first search and grounded chat on a plain CPU.",
        epilog="Start with `chaja demo`. `chaja COMMAND --help` lists a command's options.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    chosen = next((word for word in argv if word in COMMANDS), None)
    for name, (declare, summary) in COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        if name == chosen:
            module, function = declare.split(".")
            getattr(import_module(f"chaja_cli.commands.{module}"), function)(command)
    return parser


def _run(args: Namespace) -> int:
    from chaja import ChajaError
    from chaja_cli.output import warn
    from chaja_cli.processes import Stopped

    try:
        status: int | None = args.run(args)
        sys.stdout.flush()
    except Stopped:
        return 0 if args.command in ("serve", "demo") else 130
    except BrokenPipeError:  # As in `chaja search ... | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (CommandError, ChajaError, OSError, UnicodeError) as error:
        warn(f"chaja {args.command}: error: {error}")
        return error.status if isinstance(error, CommandError) else 1
    return status or 0
