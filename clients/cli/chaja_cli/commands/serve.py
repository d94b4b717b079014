import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import FilePath

from chaja_cli.arguments import is_set, variable
from chaja_cli.connect import connect
from chaja_cli.errors import CommandError
from chaja_cli.output import say
from chaja_cli.processes import Services, is_taken
from embed_service.settings import Settings as EmbedSettings
from orchestrator.settings import Settings as OrchestratorSettings
from service_kit.addresses import GRPC_PORT, HTTP_PORT, LOOPBACK

# A key on a command line would show in the process list. This command works the others out itself.
_NOT_PASSED_ON = {"api_key", "read_key", "assistant", "target", "target_tls", "target_tls_ca"}
# The services get these as CHAJA_* variables, and check them.
_SETTINGS = {
    name: setting
    for name, setting in (EmbedSettings.model_fields | OrchestratorSettings.model_fields).items()
    if name not in _NOT_PASSED_ON
}


def declare(command: ArgumentParser) -> None:
    command.set_defaults(run=run)
    command.epilog = "Each option is also a variable: --data-dir is CHAJA_DATA_DIR."
    add = command.add_argument
    add("--collection", metavar="NAME", default=variable("COLLECTION"), help="serve a bot, `support`, on it")
    add("--assistant", metavar="FILE", action="append", help="an assistant's TOML file; repeatable")
    add("--examples", action="store_true", default=is_set("EXAMPLES"), help="load the bundled examples")
    add(
        "--tls-name",
        metavar="HOST",
        help="a name in the certificate that leads to this machine (default: localhost)",
    )
    add = command.add_argument_group("the services' settings").add_argument
    for name, setting in _SETTINGS.items():
        option, help_text = f"--{name.replace('_', '-')}", (setting.description or "").replace("%", "%%")
        if setting.annotation is bool:
            add(option, action="store_const", const="true", help=help_text)
        else:
            add(option, metavar=_metavar(setting.annotation), help=help_text)


def _metavar(annotation: Any) -> str:
    kinds: tuple[Any, ...] = get_args(annotation) or (annotation,)
    if get_origin(annotation) is Literal:
        return "|".join(map(str, kinds))
    return {int: "N", float: "N", Path: "PATH", FilePath: "FILE"}.get(kinds[0], "VALUE")


def run(args: Namespace) -> None:
    if args.collection and args.examples:
        raise CommandError("--collection and --examples each make an assistant named support; give one", 2)
    environment = {
        name: value for name, value in os.environ.items() if value or not name.startswith("CHAJA_")
    }
    for option in (*_SETTINGS, "tls_name"):
        if (value := getattr(args, option)) is not None:
            environment[f"CHAJA_{option.upper()}"] = value
    host = environment.get("CHAJA_HOST", LOOPBACK).strip("[]")
    grpc_port = _port(environment, "grpc", GRPC_PORT, host)
    http_port = _port(environment, "http", HTTP_PORT, host)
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
        # The service has locked the data folder by now, so no other Chaja is using it.
        data_dir = Path(environment.get("CHAJA_DATA_DIR", _SETTINGS["data_dir"].default))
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


def _port(environment: dict[str, str], kind: str, default: int, host: str) -> int:
    """Checked here too, since a service would only find out after its model has loaded."""
    text = environment.setdefault(f"CHAJA_{kind.upper()}_PORT", str(default))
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
