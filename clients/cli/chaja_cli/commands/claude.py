"""Commands that have the orchestrator call Claude."""

import sys
import time
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from chaja_cli.arguments import add_client_options
from chaja_cli.chat_api import ChatApi, assistant_path, chat_api_for
from chaja_cli.errors import CommandError
from chaja_cli.output import counted, print_json, print_table, progress, say, warn

_TOKENS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
# A little longer than another writer, or an interrupted run, can hold a document.
_WAIT_SECONDS = 130


@dataclass(slots=True)
class _Enriched:
    remaining: int
    written: int = 0
    cost_usd: float | None = 0.0
    last_failure: str | None = None


def declare_enrich(command: ArgumentParser) -> None:
    command.set_defaults(run=enrich)
    command.epilog = "It can be stopped at any time: the next run goes on where this one ended."
    add = command.add_argument
    add("-c", "--collection", metavar="NAME", required=True)
    add("-y", "--yes", action="store_true", help="do not ask before spending")
    add("--dry-run", action="store_true", help="only show the estimate")
    add_client_options(command, http=True)


def enrich(args: Namespace) -> None:
    path = f"/v1/collections/{quote(args.collection, safe='')}/phrasings"
    with chat_api_for(args) as api:
        backlog = api.get(path)
        (warn if args.json else say)(_estimate(backlog))
        if args.dry_run:
            if args.json:
                print_json(backlog)
            return
        if backlog["documents"] and not args.yes:
            _confirm()
        result = _write_all(api, path, backlog["documents"])
    if args.json:
        print_json(result)
    elif backlog["documents"]:
        say(f"Wrote phrasings for {counted(result.written, 'document')}. Cost: {_usd(result.cost_usd)}.")
    if result.remaining:
        cause = result.last_failure or "another writer holds them"
        raise CommandError(f"{counted(result.remaining, 'document')} left ({cause}). Run again to resume")
    if result.last_failure:
        warn(f"Not every document got phrasings ({result.last_failure}). The orchestrator's log names them.")


def _estimate(backlog: dict[str, Any]) -> str:
    if not backlog["documents"]:
        return "No document is waiting for phrasings."
    usd = backlog["estimated_usd"]
    cost = f"{_usd(usd['low'])} to {_usd(usd['high'])}" if usd else "unknown (the model has no price)"
    waiting = counted(backlog["documents"], "document")
    return f"{waiting} without written phrasings. Estimated cost with {backlog['model']}: {cost}."


def _confirm() -> None:
    print("Write them? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CommandError("nothing was written; answer y, or give --yes")


def _write_all(api: ChatApi, path: str, total: int) -> _Enriched:
    result, moved_at, step = _Enriched(total), time.monotonic(), "Writing phrasings"
    with progress() as show:
        while result.remaining:
            show(step, max(total - result.remaining, 0), total)
            batch = api.post(path, {})
            has_moved = batch["written"] or batch["remaining"] < result.remaining
            result.remaining = batch["remaining"]
            result.written += batch["written"]
            result.cost_usd = _total([result.cost_usd, batch["usage"]["cost_usd"]])
            if batch["failures"] or batch["skipped"]:
                result.last_failure = next(
                    iter(batch["failures"]), "skipped for a day after unusable replies"
                )
            if has_moved:
                moved_at, step = time.monotonic(), "Writing phrasings"
            elif result.last_failure or time.monotonic() - moved_at > _WAIT_SECONDS:
                break
            else:
                step = "Waiting for documents that another writer holds"
                time.sleep(1)
    return result


def declare_check(command: ArgumentParser) -> None:
    command.set_defaults(run=check)
    command.epilog = "It makes paid calls through the running orchestrator, and exits 1 if any fails."
    command.add_argument(
        "assistant", metavar="ASSISTANT", nargs="?", help="default: the only one, or support"
    )
    add_client_options(command, http=True)


def check(args: Namespace) -> int:
    with chat_api_for(args) as api:
        report = api.post(assistant_path(api.choose_assistant(args.assistant), "claude-check"), {})
    if args.json:
        print_json(report)
    else:
        _print_check(report["provider"], report["agents"])
    return int(any(each["failure"] for each in report["agents"]))


def _print_check(provider: str, agents: list[dict[str, Any]]) -> None:
    print_table(
        ["Agent", "Model", "Result", ">Seconds", ">In", ">Cache read", ">Cache write", ">Out", ">Cost"],
        [
            (
                each["agent"],
                each["model"],
                "FAILED" if each["failure"] else "ok",
                f"{each['seconds']:.1f}",
                *(f"{each['usage'][kind]:,}" for kind in _TOKENS),
                _usd(each["usage"]["cost_usd"]),
            )
            for each in agents
        ],
    )
    failed = [each for each in agents if each["failure"]]
    for each in failed:
        say(f"{each['agent']}: {each['failure']}")
    hits = sum(bool(each["usage"]["cache_read_input_tokens"]) for each in agents)
    cost = _usd(_total([each["usage"]["cost_usd"] for each in agents]))
    worked = f"{len(agents) - len(failed)} of {len(agents)} calls to {provider} worked"
    say(f"\n{worked}, with {counted(hits, 'cache hit')}. Cost: {cost}.")
    if any(each["usage"]["cache_creation_input_tokens"] for each in agents):
        say("What was written to the cache should be read if you run this again within five minutes.")


def _total(costs: list[float | None]) -> float | None:
    return None if None in costs else sum(filter(None, costs))


def _usd(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:,.{2 if cost >= 1 else 4}f}"
