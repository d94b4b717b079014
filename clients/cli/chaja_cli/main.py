"""The `chaja` command. A command's module is imported only when it runs, so that help is instant."""

import io
import os
import sys
from argparse import Namespace
from importlib import import_module

from chaja_cli.arguments import build_parser
from chaja_cli.errors import CommandError


def main(argv: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = build_parser()
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help()
        return 2
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Its failures reach us as errors anyway.
    try:
        return _run(args)
    except KeyboardInterrupt:
        return 130


def _run(args: Namespace) -> int:
    from chaja import ChajaError
    from chaja_cli.output import warn
    from chaja_cli.processes import Stopped

    module, function = args.run.split(".")
    try:
        status = getattr(import_module(f"chaja_cli.commands.{module}"), function)(args)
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
