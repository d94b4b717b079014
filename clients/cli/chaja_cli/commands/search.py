from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from chaja import Highlights, Hit, Item, Near, Recent
from chaja_cli.arguments import MODES, add_client_options, add_column_options, count, json_object
from chaja_cli.commands.collections import add_collection_option, choose_collection
from chaja_cli.connect import client_for
from chaja_cli.errors import CommandError
from chaja_cli.output import excerpt, print_json, print_table, say
from chaja_cli.results import marked, print_screen

# The options that have the SDK's own names and values.
_PASSED_ON = (
    *("top_k", "offset", "where", "mode", "rerank", "dynamic_top_k", "listings", "use_phrasings"),
    *("sort", "facets", "matches_only", "highlights", "similar_to"),
)
_QUERY_HELP = "may be empty with --similar-to, or to browse with --where or --sort"


def declare_search(command: ArgumentParser) -> None:
    command.set_defaults(run=search)
    command.add_argument("query", metavar="QUERY", nargs="?", default="", help=_QUERY_HELP)
    _add_documents_options(command)
    command.add_argument("--distinct", action="store_true", help="drop hits that repeat a better one")
    _add_ranking_options(command, listings=False)
    add_client_options(command)


def search(args: Namespace) -> None:
    options = _ranking_options(args)
    with client_for(args) as client:
        collection = choose_collection(client, args.collection)
        result = client.search(collection, args.query, ids=args.ids, distinct=args.distinct, **options)
    if args.json:
        print_json(result)
    else:
        print_screen(result, [_label(hit, hit.highlights, args) for hit in result.hits], args.offset)


def declare_rank(command: ArgumentParser) -> None:
    command.set_defaults(run=rank)
    add = command.add_argument
    add("query", metavar="QUERY", help=_QUERY_HELP)
    add("items", metavar="FILE", type=Path, help="any file that `chaja index` reads")
    add_column_options(add)
    _add_scope_options(command)
    _add_ranking_options(command, listings=True)
    add_client_options(command)


def rank(args: Namespace) -> None:
    # The readers take longer to load than a search takes to run.
    from chaja_cli.files import read_items
    from chaja_ingest import ColumnOptions

    options = _ranking_options(args)
    items = read_items(args.items, ColumnOptions(args.id_column, args.title_column, args.text_column))
    with client_for(args) as client:
        result = client.rank(args.query, items.values(), **options)
    if args.json:
        ranked = [asdict(each) | {"title": items[each.id].title} for each in result.items]
        print_json(asdict(result) | {"items": ranked})
    else:
        print_screen(
            result, [_label(items[each.id], each.highlights, args) for each in result.items], args.offset
        )


def declare_suggest(command: ArgumentParser) -> None:
    command.set_defaults(run=suggest)
    command.add_argument("query", metavar="TEXT", help="what has been typed; its last word is completed")
    _add_documents_options(command)
    add_client_options(command)


def suggest(args: Namespace) -> None:
    with client_for(args) as client:
        collection = choose_collection(client, args.collection)
        suggestions = client.suggest(collection, args.query, top_k=args.top_k, where=args.where, ids=args.ids)
    if args.json:
        print_json({"suggestions": suggestions})
    elif suggestions:
        print_table(
            ["Suggestion", ">Documents"], [(each.text, f"{each.documents:,}") for each in suggestions]
        )
    else:
        say("No suggestions.")


def _add_scope_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("-k", "--top-k", metavar="N", type=count, default=10, help="the most results (default: %(default)s)")
    add("--where", metavar="JSON", type=json_object, help='a filter, such as \'{"price": {"$lt": 50000}}\'')


def _add_documents_options(command: ArgumentParser) -> None:
    add_collection_option(command)
    _add_scope_options(command)
    command.add_argument(
        "--id", dest="ids", metavar="ID", action="append", help="only this document; repeatable"
    )


def _add_ranking_options(command: ArgumentParser, *, listings: bool) -> None:
    add = command.add_argument_group("ranking").add_argument
    add("--mode", choices=MODES, default="hybrid", help="(default: %(default)s)")
    add("--rerank", action="store_true", help="re-order the best with the cross-encoder")
    add("--dynamic-top-k", action="store_true", help="let the scores decide how many are worth showing")
    rules = (
        f"the rules for goods on sale, and the query's conditions (default: {'on' if listings else 'off'})"
    )
    add("--listings", action=BooleanOptionalAction, help=rules)
    add("--no-phrasings", dest="use_phrasings", action="store_false", help="do not search the phrasings")
    add("--similar-to", metavar="ID", default="", help="find what is like this one, in place of a query")

    add = command.add_argument_group("the page").add_argument
    add("--offset", metavar="N", type=_offset, default=0, help="skip this many results")
    add("--sort", metavar="KEY:asc|desc", action="append", default=[], help="order the matches; repeatable")
    add("--facet", dest="facets", metavar="KEY", action="append", default=[], help="count values; repeatable")
    add("--matches-only", action=BooleanOptionalAction, help="(default: on with --sort or --facet)")
    add("--highlights", action="store_true", help="mark the words that matched")

    add = command.add_argument_group("time and place").add_argument
    add("--recent", metavar="KEY", help="favour the newer, by this key's Unix seconds")
    add("--half-life-days", metavar="DAYS", type=float, help="the age that halves that boost (default: 7)")
    add("--near", metavar="LAT,LNG", type=_place, help="measure from here; allows --sort distance:asc")
    add("--within-km", metavar="KM", type=float, help="leave out what is farther")
    add("--half-life-km", metavar="KM", type=float, help="favour the nearer; this distance halves the boost")
    add("--latitude-key", metavar="KEY", help="(default: lat)")
    add("--longitude-key", metavar="KEY", help="(default: lng)")


def _ranking_options(args: Namespace) -> dict[str, Any]:
    recent = _details(args, "recent", "half_life_days")
    near = _details(args, "near", "within_km", "half_life_km", "latitude_key", "longitude_key")
    return {name: getattr(args, name) for name in _PASSED_ON} | {
        "recent": Recent(args.recent, **recent) if args.recent else None,
        "near": Near(*args.near, **near) if args.near else None,
    }


def _details(args: Namespace, option: str, *names: str) -> dict[str, Any]:
    """Those of `names` that were given. Without `option` they would silently do nothing."""
    given = {name: value for name in names if (value := getattr(args, name)) is not None}
    if given and not getattr(args, option):
        raise CommandError(f"--{next(iter(given)).replace('_', '-')} needs --{option}", 2)
    return given


def _offset(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _place(text: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a latitude and a longitude, such as 37.57,126.98") from None
    return latitude, longitude


def _label(result: Hit | Item, highlights: Highlights | None, args: Namespace) -> str:
    """Shows the id, which other options take, and the values that the page is sorted by."""
    highlights = highlights or Highlights([], [])
    title, text = marked(result.title, highlights.title), excerpt(marked(result.text, highlights.text))
    keys = [each.rpartition(":")[0] or each for each in args.sort]
    notes = [result.id, *(f"{key} {result.metadata[key]}" for key in keys if key in result.metadata)]
    heading = f"{title or text}  ({', '.join(notes)})"
    return f"{heading}\n{text}" if title and result.text not in ("", result.title) else heading
