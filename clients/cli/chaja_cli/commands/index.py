from argparse import Namespace
from dataclasses import fields
from typing import Any

from chaja_cli.connect import client_for
from chaja_cli.indexing.columns import ColumnOptions
from chaja_cli.indexing.plan import IndexOptions
from chaja_cli.indexing.sync import Outcome, sync
from chaja_cli.output import counted, excerpt, print_json, progress, say, warn

_LISTED = 500


def run(args: Namespace) -> int:
    columns = ColumnOptions(args.id_column, args.title_column, args.text_column)
    options = IndexOptions(
        args.exclude_section, args.exclude_column, args.forget, columns, args.source, args.dry_run
    )
    outcomes = []
    with client_for(args) as client, progress() as show:
        for outcome in sync(client, args.collection, args.paths, options, show):
            outcomes.append(outcome)
            if outcome.error:
                warn(f"{outcome.file}: error: {outcome.error}")
            elif not args.json:
                _report(outcome, listing=args.dry_run)
    totals = {name: sum(getattr(each, name) for each in outcomes) for name in ("added", "changed", "removed")}
    totals["left_out"] = sum(len(outcome.left_out) for outcome in outcomes)
    failed = sum(bool(outcome.error) for outcome in outcomes)
    if args.json:
        files = list(map(_as_json, outcomes))
        print_json(
            {
                "collection": args.collection,
                "dry_run": args.dry_run,
                **totals,
                "failed": failed,
                "files": files,
            }
        )
    else:
        counts = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in totals.items())
        say(f"{args.collection}: {counts}" + " (dry run: nothing was written)" * args.dry_run)
        if failed:
            warn(f"Files that failed: {failed}. What they held before stays indexed.")
    return 1 if failed else 0


def _report(outcome: Outcome, *, listing: bool) -> None:
    counts = f"{outcome.added:,} added, {outcome.changed:,} changed, {outcome.removed:,} removed"
    say(
        f"{outcome.source}: {counted(len(outcome.documents), 'document')} ({counts})"
        if outcome.source
        else outcome.file
    )
    for note in outcome.notes:
        say(f"  {note}")
    for name in outcome.left_out:
        say(f"  left out: {excerpt(name)}")
    for document in outcome.documents[:_LISTED] if listing else []:
        say(f"  - {excerpt(document.title or document.text, 100)} ({len(document.text):,} characters)")
    if listing and len(outcome.documents) > _LISTED:
        say("  … --json lists them all")


def _as_json(outcome: Outcome) -> dict[str, Any]:
    documents = [
        {"id": each.id, "title": each.title, "characters": len(each.text)} for each in outcome.documents
    ]
    return {each.name: getattr(outcome, each.name) for each in fields(outcome)} | {"documents": documents}
