import sys
from argparse import ArgumentParser, Namespace

from chaja import Client
from chaja_cli.arguments import add_client_options
from chaja_cli.connect import client_for
from chaja_cli.errors import CommandError
from chaja_cli.output import counted, print_json, print_table, safe, say


def declare_show(command: ArgumentParser) -> None:
    command.set_defaults(run=show)
    command.add_argument("collection", metavar="NAME", nargs="?", help="list this collection's sources")
    add_client_options(command)


def show(args: Namespace) -> None:
    with client_for(args) as client:
        listed = client.list_sources(args.collection) if args.collection else client.list_collections()
    if args.json:
        print_json([{"name": each.name, "documents": each.documents} for each in listed])
    elif listed:
        kind = "Source" if args.collection else "Collection"
        print_table([kind, ">Documents"], [(each.name, f"{each.documents:,}") for each in listed])
    else:
        say("Nothing is indexed yet. Add files with `chaja index`.")


def declare_drop(command: ArgumentParser) -> None:
    command.set_defaults(run=drop)
    add = command.add_argument
    add("collection", metavar="NAME")
    add("--source", metavar="NAME", help="only this source, as `chaja collections NAME` lists it")
    add("-y", "--yes", action="store_true", help="do not ask")
    add_client_options(command)


def drop(args: Namespace) -> None:
    with client_for(args) as client:
        if args.source is None:
            what, count = args.collection, client.get_collection(args.collection).documents
        else:
            sources = {source.name: source.documents for source in client.list_sources(args.collection)}
            if args.source not in sources:
                raise CommandError(f"there is no source “{args.source}”; `chaja collections NAME` lists them")
            what, count = f"{args.source} from {args.collection}", sources[args.source]
        if not args.yes:
            _confirm(f"Drop {what}, with {counted(count, 'document')}?")
        if args.source is None:
            client.drop_collection(args.collection)
        else:
            client.replace_source(args.collection, args.source, [])
    if args.json:
        print_json({"removed": count})
    else:
        say(f"Dropped {what}: {counted(count, 'document')}")


def _confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise CommandError("there is no terminal to ask on; give --yes to drop it")
    print(safe(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise CommandError("nothing was dropped")


def choose_collection(client: Client, name: str | None) -> str:
    names = [name] if name else [collection.name for collection in client.list_collections()]
    if len(names) != 1:
        raise CommandError(f"give --collection; the service has: {', '.join(names) or 'none yet'}")
    return names[0]
