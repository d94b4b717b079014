from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from chaja import Hit, RankedItem
from chaja_cli.arguments import MODES, add_client_options, add_column_options, count, json_object
from chaja_cli.commands.collections import choose_collection
from chaja_cli.connect import client_for
from chaja_cli.output import excerpt, print_json, print_table, say


def _add_ranking_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("-k", "--top-k", metavar="N", type=count, default=10, help="the most results (default: %(default)s)")
    add("--mode", choices=MODES, default="hybrid", help="(default: %(default)s)")
    add("--rerank", action="store_true", help="re-order the best with the cross-encoder")
    add("--dynamic-top-k", action="store_true", help="let the scores decide how many are worth showing")


def _ranking_options(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("top_k", "mode", "rerank", "dynamic_top_k")}


def declare_search(command: ArgumentParser) -> None:
    command.set_defaults(run=search)
    add = command.add_argument
    add("query", metavar="QUERY")
    add("-c", "--collection", metavar="NAME", help="needed if there are several")
    add("--where", metavar="JSON", type=json_object, help='a filter, such as \'{"price": {"$lt": 50000}}\'')
    _add_ranking_options(command)
    add_client_options(command)


def search(args: Namespace) -> None:
    with client_for(args) as client:
        collection = choose_collection(client, args.collection)
        result = client.search(collection, args.query, where=args.where, **_ranking_options(args))
    if args.json:
        print_json(result)
        return
    labels = [f"{hit.title or hit.id}  ({hit.source or hit.id})\n{excerpt(hit.text)}" for hit in result.hits]
    print_results(result.hits, labels, result.corrected_query)


def declare_rank(command: ArgumentParser) -> None:
    command.set_defaults(run=rank)
    add = command.add_argument
    add("query", metavar="QUERY")
    add("items", metavar="FILE", type=Path, help="any file that `chaja index` reads")
    add_column_options(add)
    _add_ranking_options(command)
    add_client_options(command)


def rank(args: Namespace) -> None:
    # The readers take longer to load than a search takes to run.
    from chaja_cli.files import read_items
    from chaja_ingest import ColumnOptions

    items = read_items(args.items, ColumnOptions(args.id_column, args.title_column, args.text_column))
    with client_for(args) as client:
        result = client.rank(args.query, items.values(), **_ranking_options(args))
    if args.json:
        ranked = [asdict(each) | {"title": items[each.id].title} for each in result.items]
        print_json({"items": ranked, "corrected_query": result.corrected_query})
        return
    labels = [f"{items[each.id].title or excerpt(items[each.id].text)}  ({each.id})" for each in result.items]
    print_results(result.items, labels, result.corrected_query)


def print_results(results: Sequence[Hit | RankedItem], labels: list[str], corrected_query: str) -> None:
    """The scores behind each result stand beside it, to show why it came out where it did."""
    if corrected_query:
        say(f"Searched for: {corrected_query}")
    if not results:
        say("No results.")
        return
    stages = [
        stage
        for stage in ("keyword", "vector", "rerank")
        if any(getattr(each.signals, stage) is not None for each in results)
    ]
    rows = []
    for number, (each, label) in enumerate(zip(results, labels, strict=True), 1):
        scores = [each.score, *(getattr(each.signals, stage) for stage in stages)]
        rows.append([number, *("" if score is None else f"{score:.2f}" for score in scores), label])
    print_table([">#", ">Score", *(f">{stage.title()}" for stage in stages), "Result"], rows)
