"""Every command's options. `run` names the function in chaja_cli.commands that does the work."""

import json
import os
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

HTTP_PORT = 8080
MODES = ("hybrid", "vector", "keyword")

# `serve` hands these on as CHAJA_* variables. The services own their defaults and check them.
SERVICE_OPTIONS = {
    "data-dir": ("DIR", "the folder for stored data"),
    "model": ("NAME_OR_FOLDER", "the embedding model"),
    "grpc-port": ("N", "the embedding service's port"),
    "http-port": ("N", "the orchestrator's port"),
    "host": ("ADDRESS", "the address to listen on; any but loopback needs CHAJA_API_KEY"),
    "engine": ("NAME", "auto, openvino or sentence-transformers"),
    "precision": ("NAME", "int8, int8-weights or fp32"),
    "query-prefix": ("TEXT", "replaces the model's query prefix"),
    "passage-prefix": ("TEXT", "replaces the model's passage prefix"),
    "synonyms": ("FILE", "synonyms to add to the bundled ones"),
    "threads": ("N", "cores for inference"),
    "chroma-url": ("URL", "a Chroma server that replicas share"),
    "database-url": ("URL", "a PostgreSQL database that replicas share"),
    "tls-cert": ("FILE", "the certificate chain (PEM) that turns TLS on"),
    "tls-key": ("FILE", "the certificate's private key (PEM)"),
    "tls-name": ("HOST", "a name in the certificate that leads to this machine (default: localhost)"),
    "log-level": ("LEVEL", "debug, info, warning or error"),
    "log-format": ("FORMAT", "auto, text or json"),
}

Add = Callable[[str, str, str], ArgumentParser]


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="chaja",
        description="Korean-first search and grounded chat on a plain CPU.",
        epilog="Start with `chaja demo`. `chaja COMMAND --help` lists a command's options.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")

    def add(name: str, run: str, summary: str) -> ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        command.set_defaults(run=run)
        return command

    for group in (_running, _indexing, _searching, _chatting, _measuring):
        group(add)
    return parser


def _variable(name: str) -> str | None:
    return os.environ.get(f"CHAJA_{name}") or None


def _is_set(name: str) -> bool:
    return (_variable(name) or "").lower() in ("1", "true", "yes", "on")


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ArgumentTypeError(f"not valid JSON: {error}") from error
    if not isinstance(value, dict):
        raise ArgumentTypeError("must be a JSON object")
    return value


def _client_options(command: ArgumentParser, *, http: bool = False) -> None:
    command.add_argument("--json", action="store_true", help="print JSON")
    add = command.add_argument_group("connection", "The key, if any, comes from CHAJA_API_KEY.").add_argument
    if http:
        url = _variable("URL") or f"http://127.0.0.1:{_variable('HTTP_PORT') or HTTP_PORT}"
        add("--url", default=url, help="the orchestrator (CHAJA_URL; default: %(default)s)")
    else:
        port = _variable("GRPC_PORT")
        target = _variable("TARGET") or (port and f"127.0.0.1:{port}")
        add("--target", metavar="HOST:PORT", default=target, help="the embedding service (CHAJA_TARGET)")
        add("--tls", action="store_true", default=_is_set("TARGET_TLS"), help="use TLS (CHAJA_TARGET_TLS)")
    help_text = "trust this PEM file (CHAJA_TARGET_TLS_CA)"
    add("--tls-ca", metavar="FILE", type=Path, default=_variable("TARGET_TLS_CA"), help=help_text)


def _running(add_command: Add) -> None:
    add = add_command(
        "demo", "demo.run", "see search, ranking and chat at work on bundled examples"
    ).add_argument
    add("--model", metavar="NAME_OR_FOLDER", default=_variable("MODEL"), help="the embedding model")
    add("--exit", action="store_true", help="stop afterwards, even on a terminal")

    command = add_command("serve", "serve.run", "run the embedding service and the orchestrator")
    command.epilog = "Each option is also a variable: --data-dir is CHAJA_DATA_DIR."
    add = command.add_argument
    add("--collection", metavar="NAME", default=_variable("COLLECTION"), help="serve a bot, `support`, on it")
    add("--assistant", metavar="FILE", action="append", help="an assistant's TOML file; repeatable")
    add("--examples", action="store_true", default=_is_set("EXAMPLES"), help="load the bundled examples")
    for name, (metavar, help_text) in SERVICE_OPTIONS.items():
        add(f"--{name}", metavar=metavar, help=help_text)


def _indexing(add_command: Add) -> None:
    command = add_command("index", "index.run", "sync files and folders into a collection")
    command.epilog = "Sections with [internal] or [내부] in their heading are never sent."
    add = command.add_argument
    add(
        "paths",
        metavar="PATH",
        nargs="+",
        type=Path,
        help="Markdown, text, HTML, PDF, DOCX, HWP(X), CSV, TSV, XLSX, JSON(L)",
    )
    add("-c", "--collection", metavar="NAME", required=True, help="created if needed")
    add("--dry-run", action="store_true", help="list the documents and changes, and write nothing")
    add("--source", metavar="NAME", default="", help="the source that one file is, in place of its name")
    add = command.add_argument_group("remembered for each file").add_argument
    add("--exclude-section", metavar="TITLE", action="append", default=[], help="never send it; repeatable")
    add("--exclude-column", metavar="NAME", action="append", default=[], help="never send it; repeatable")
    add("--id-column", metavar="NAME", default="", help="a sheet's ids")
    add("--title-column", metavar="NAME", default="", help="a sheet's titles or questions")
    add("--text-column", metavar="NAME", action="append", default=[], help="a sheet's text; repeatable")
    add("--forget", action="store_true", help="drop what was remembered, and use only the options given now")
    _client_options(command)

    command = add_command("collections", "collections.show", "list the collections, or one's sources")
    command.add_argument("collection", metavar="NAME", nargs="?", help="list this collection's sources")
    _client_options(command)

    command = add_command("drop", "collections.drop", "delete a collection, or one source's documents")
    command.add_argument("collection", metavar="NAME")
    command.add_argument(
        "--source", metavar="NAME", help="only this source, as `chaja collections NAME` lists it"
    )
    command.add_argument("-y", "--yes", action="store_true", help="do not ask")
    _client_options(command)


def _searching(add_command: Add) -> None:
    search = add_command("search", "search.search", "find the documents that best answer a query")
    rank = add_command("rank", "search.rank", "order the items of a file by a query, storing nothing")
    for command in (search, rank):
        command.add_argument("query", metavar="QUERY")
    add = search.add_argument
    add("-c", "--collection", metavar="NAME", help="needed if there are several")
    add("--where", metavar="JSON", type=_json_object, help='a filter, such as \'{"price": {"$lt": 50000}}\'')
    add = rank.add_argument
    add("items", metavar="FILE", type=Path, help="any file that `chaja index` reads")
    for role in ("id", "title"):
        add(f"--{role}-column", metavar="NAME", default="", help=f"a sheet's {role}s")
    add("--text-column", metavar="NAME", action="append", default=[], help="a sheet's text; repeatable")
    for command in (search, rank):
        add = command.add_argument
        add(
            "-k",
            "--top-k",
            metavar="N",
            type=_count,
            default=10,
            help="the most results (default: %(default)s)",
        )
        add("--mode", choices=MODES, default="hybrid", help="(default: %(default)s)")
        add("--rerank", action="store_true", help="re-order the best with the cross-encoder")
        add("--dynamic-top-k", action="store_true", help="let the scores decide how many are worth showing")
        _client_options(command)


def _chatting(add_command: Add) -> None:
    chat = add_command("chat", "chat.chat", "talk to an assistant")
    unanswered = add_command("unanswered", "chat.unanswered", "list the questions that found no answer")
    for command in (chat, unanswered):
        command.add_argument(
            "assistant", metavar="ASSISTANT", nargs="?", help="default: the only one, or support"
        )
    add = chat.add_argument
    add(
        "-m", "--message", metavar="TEXT", help="ask this and exit; otherwise each line of input is a message"
    )
    add("--profile", metavar="JSON", type=_json_object, help="for an assistant that takes one, such as pet")
    add("--user-id", metavar="ID", help="who asks")
    add("--conversation", metavar="ID", help="store the talk on the server; needs --user-id")
    unanswered.add_argument("--limit", metavar="N", type=_count, default=100, help="(default: %(default)s)")
    for command in (chat, unanswered):
        _client_options(command, http=True)


def _measuring(add_command: Add) -> None:
    command = add_command("eval", "evaluate.run", "score search on your own labelled questions")
    add = command.add_argument
    add(
        "questions",
        metavar="PATH",
        type=Path,
        help="a sheet of questions and right sections, or a BEIR folder",
    )
    add("-c", "--collection", metavar="NAME", help="without it, a BEIR corpus is indexed for this run only")
    add("--mode", choices=(*MODES, "rerank"), action="append", help="repeatable (default: all but rerank)")
    add("--limit", metavar="N", type=_count, help="use at most N questions, evenly spaced")
    add("--misses", metavar="N", type=_count, default=10, help="worst misses to show (default: %(default)s)")
    _client_options(command)

    command = add_command("compare", "compare.run", "compare the cost of three ways to give Claude a policy")
    command.epilog = "With ANTHROPIC_API_KEY it makes paid calls. Without, it measures only the prompts."
    add = command.add_argument
    add(
        "questions",
        metavar="FILE",
        type=Path,
        nargs="?",
        help="question, section and keywords (default: the example)",
    )
    add("-c", "--collection", metavar="NAME", help="the policy on a running service (default: the example)")
    add(
        "--repeat", metavar="N", type=_count, default=3, help="rounds of the questions (default: %(default)s)"
    )
    add("-k", "--top-k", metavar="N", type=_count, default=2, help="sections sent (default: %(default)s)")
    _client_options(command)

    command = add_command(
        "check-model", "check_model.run", "compare the fast engine with sentence-transformers"
    )
    command.add_argument("model", metavar="NAME_OR_FOLDER")
