"""Running a service as a process: settings, logs, signals and exit status."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import uvloop
from pydantic import ValidationError
from pydantic_settings import SettingsError

from service_kit import logs
from service_kit.errors import StartupError
from service_kit.settings import ServiceSettings

Settings = TypeVar("Settings", bound=ServiceSettings)

log = logging.getLogger(__name__)


def run(name: str, kind: type[Settings], serve: Callable[[Settings], Coroutine[Any, Any, None]]) -> None:
    """Exits with 2 on bad settings and with a StartupError's own status."""
    try:
        settings = kind(_cli_parse_args=True, _cli_prog_name=f"python -m {name}")
    except (ValidationError, SettingsError) as error:
        print(f"[{name}] error: {_explain(error)}", file=sys.stderr)
        sys.exit(2)
    logs.configure(name, settings)
    try:
        with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
            runner.run(serve(settings))
    except StartupError as error:
        log.error("%s", error)
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(130)


def stop_requested() -> asyncio.Event:
    """From now on SIGTERM and Ctrl-C set the event, and no longer end the process."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    return stop


def _explain(error: ValidationError | SettingsError) -> str:
    if isinstance(error, SettingsError):
        return str(error)
    return "; ".join(
        "".join(f"CHAJA_{str(field).upper()}: " for field in problem["loc"][:1])
        + problem["msg"].removeprefix("Value error, ")
        for problem in error.errors()
    )
