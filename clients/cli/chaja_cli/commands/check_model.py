import os
import sys
from argparse import Namespace


def run(args: Namespace) -> None:
    os.execv(sys.executable, [sys.executable, "-P", "-m", "embed_service.check_model", "--model", args.model])
