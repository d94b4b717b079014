import json
import os
from argparse import Namespace
from pathlib import Path

from chaja import DEFAULT_TARGET
from chaja_cli.arguments import HTTP_PORT, SERVICE_OPTIONS
from chaja_cli.connect import connect
from chaja_cli.errors import CommandError
from chaja_cli.output import say
from chaja_cli.processes import Services, is_taken

LOOPBACK, _, GRPC_PORT = DEFAULT_TARGET.partition(":")


def run(args: Namespace) -> None:
    if args.collection and args.examples:
        raise CommandError("--collection and --examples each make an assistant named support; give one", 2)
    environment = {
        name: value for name, value in os.environ.items() if value or not name.startswith("CHAJA_")
    }
    for option in (name.replace("-", "_") for name in SERVICE_OPTIONS):
        if (value := getattr(args, option)) is not None:
            environment[f"CHAJA_{option.upper()}"] = value
    host = environment.get("CHAJA_HOST", LOOPBACK).strip("[]")
    grpc_port = _port(environment, "grpc", GRPC_PORT, host)
    http_port = _port(environment, "http", str(HTTP_PORT), host)
    if grpc_port == http_port:
        raise CommandError(f"--grpc-port and --http-port are both {grpc_port}")
    local = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    certificate = environment.get("CHAJA_TLS_CERT")
    address = f"[{local}]" if ":" in local else local
    name = environment.get("CHAJA_TLS_NAME", "localhost") if certificate else address
    environment["CHAJA_TARGET"] = target = f"{name}:{grpc_port}"
    if not certificate:
        environment |= {"CHAJA_TARGET_TLS": "", "CHAJA_TARGET_TLS_CA": ""}
    elif "CHAJA_TARGET_TLS" not in environment:
        environment.setdefault("CHAJA_TARGET_TLS_CA", certificate)
    assistants = _given_assistants(args, environment)
    with Services() as services:
        services.start("embed_service", environment, local, grpc_port)
        # Only now is the data folder known to be ours.
        data_dir = Path(environment.get("CHAJA_DATA_DIR", "chaja-data"))
        if args.collection:
            assistants.append(_support_assistant(data_dir, args.collection))
        if args.examples:
            assistants += _load_examples(data_dir, environment)
        environment["CHAJA_ASSISTANT"] = os.pathsep.join(map(str, assistants))
        services.start("orchestrator", environment, local, http_port)
        url = f"{'https' if certificate else 'http'}://{name}:{http_port}"
        say(f"Chaja is ready: gRPC on {target}, console and chat on {url}")
        if not assistants:
            say("There is no assistant. For a support bot, start with --collection NAME or --assistant FILE.")
        services.watch()


def _port(environment: dict[str, str], kind: str, default: str, host: str) -> int:
    """Checked here too, since a service would only find out after its model has loaded."""
    text = environment.setdefault(f"CHAJA_{kind.upper()}_PORT", default)
    if not text.isdecimal() or not 0 < int(text) < 2**16:
        raise CommandError(f"--{kind}-port must be a number from 1 to 65535, not {text!r}", 2)
    if is_taken(host, int(text)):
        raise CommandError(
            f"port {text} is in use; stop what listens there, or choose another with --{kind}-port"
        )
    return int(text)


def _given_assistants(args: Namespace, environment: dict[str, str]) -> list[Path]:
    names = args.assistant or filter(None, environment.get("CHAJA_ASSISTANT", "").split(os.pathsep))
    paths = list(map(Path, names))
    for path in paths:
        if not path.is_file():
            raise CommandError(f"the assistant's file {path} does not exist", 2)
    return paths


def _support_assistant(data_dir: Path, collection: str) -> Path:
    path = data_dir / "generated" / "support.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'name = "support"\ncollection = {json.dumps(collection, ensure_ascii=False)}\n', "utf-8")
    return path


def _load_examples(data_dir: Path, environment: dict[str, str]) -> list[Path]:
    from chaja_cli import bundled

    ca = environment.get("CHAJA_TARGET_TLS_CA")
    tls = "CHAJA_TLS_CERT" in environment
    with connect(
        environment["CHAJA_TARGET"], environment.get("CHAJA_API_KEY"), tls, Path(ca) if ca else None
    ) as client:
        for collection in bundled.COLLECTIONS:
            bundled.index_example(client, collection)
    return bundled.install_examples(data_dir)
