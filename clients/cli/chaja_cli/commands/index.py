from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from chaja_cli.arguments import add_client_options, add_column_options
from chaja_cli.connect import client_for
from chaja_cli.indexing.plan import IndexOptions
from chaja_cli.indexing.sync import Outcome, sync
from chaja_cli.output import counted, excerpt, print_json, progress, say, warn
from chaja_ingest import ColumnOptions

_LISTED = 500


def declare(command: ArgumentParser) -> None:
    command.set_defaults(run=run)
    command.epilog = "Sections with [internal] or [내부] in their heading are never sent."
    add = command.add_argument
    formats = "Markdown, text, HTML, PDF, DOCX, PPTX, HWP(X), CSV, TSV, XLS(X), JSON(L)"
    add("paths", metavar="PATH", nargs="+", type=Path, help=formats)
    add("-c", "--collection", metavar="NAME", required=True, help="created if needed")
    add("--dry-run", action="store_true", help="list the documents and changes, and write nothing")
    add("--source", metavar="NAME", default="", help="the source that one file is, in place of its name")
    add = command.add_argument_group("remembered for each file").add_argument
    add("--exclude-section", metavar="TITLE", action="append", default=[], help="never send it; repeatable")
    add("--exclude-column", metavar="NAME", action="append", default=[], help="never send it; repeatable")
    publish = "send it although it looks private; repeatable"
    add("--publish-column", metavar="NAME", action="append", default=[], help=publish)
    add_column_options(add)
    add("--forget", action="store_true", help="drop what was remembered, and use only the options given now")
    add_client_options(command)


def run(args: Namespace) -> int:
    columns = ColumnOptions(args.id_column, args.title_column, args.text_column, args.publish_column)
    options = IndexOptions(
        args.exclude_section, args.exclude_column, columns, args.forget, args.source, args.dry_run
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
        if doubtful := sum(len(outcome.warnings) for outcome in outcomes):
            warn(f"{counted(doubtful, 'place')} may have been misread: see “check” above.")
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
    for warning in outcome.warnings:
        say(f"  check: {warning}")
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
