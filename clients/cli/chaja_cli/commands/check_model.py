import os
import sys
from argparse import ArgumentParser, Namespace


def declare(command: ArgumentParser) -> None:
    command.set_defaults(run=run)
    command.add_argument("model", metavar="NAME_OR_FOLDER")


def run(args: Namespace) -> None:
    os.execv(sys.executable, [sys.executable, "-P", "-m", "embed_service.check_model", "--model", args.model])
