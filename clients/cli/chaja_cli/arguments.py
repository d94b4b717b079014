"""Arguments that several commands share."""

import json
import os
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from chaja import Mode
from service_kit.addresses import HTTP_PORT, LOOPBACK

MODES: tuple[str, ...] = get_args(Mode)


def variable(name: str) -> str | None:
    return os.environ.get(f"CHAJA_{name}") or None


def is_set(name: str) -> bool:
    return (variable(name) or "").lower() in ("1", "true", "yes", "on")


def count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ArgumentTypeError(f"not valid JSON: {error}") from error
    if not isinstance(value, dict):
        raise ArgumentTypeError("must be a JSON object")
    return value


def add_client_options(command: ArgumentParser, *, http: bool = False) -> None:
    command.add_argument("--json", action="store_true", help="print JSON")
    add = command.add_argument_group("connection", "The key, if any, comes from CHAJA_API_KEY.").add_argument
    if http:
        url = variable("URL") or f"http://{LOOPBACK}:{variable('HTTP_PORT') or HTTP_PORT}"
        add("--url", default=url, help="the orchestrator (CHAJA_URL; default: %(default)s)")
    else:
        port = variable("GRPC_PORT")
        target = variable("TARGET") or (port and f"{LOOPBACK}:{port}")
        add("--target", metavar="HOST:PORT", default=target, help="the embedding service (CHAJA_TARGET)")
        add("--tls", action="store_true", default=is_set("TARGET_TLS"), help="use TLS (CHAJA_TARGET_TLS)")
    help_text = "trust this PEM file (CHAJA_TARGET_TLS_CA)"
    add("--tls-ca", metavar="FILE", type=Path, default=variable("TARGET_TLS_CA"), help=help_text)


def add_column_options(add: Callable[..., object]) -> None:
    """`add` is the `add_argument` of a command, or of one of its groups."""
    add("--id-column", metavar="NAME", default="", help="a sheet's ids")
    add("--title-column", metavar="NAME", default="", help="a sheet's titles or questions")
    add("--text-column", metavar="NAME", action="append", default=[], help="a sheet's text; repeatable")
