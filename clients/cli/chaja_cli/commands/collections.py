import sys
from argparse import ArgumentParser, Namespace

from chaja import Client
from chaja_cli.arguments import add_client_options, json_object
from chaja_cli.connect import client_for
from chaja_cli.errors import CommandError
from chaja_cli.output import counted, print_json, print_table, safe, say


def declare_show(command: ArgumentParser) -> None:
    command.set_defaults(run=show)
    command.add_argument("collection", metavar="NAME", nargs="?", help="list this collection's sources")
    command.add_argument("--keys", action="store_true", help="list its metadata keys instead")
    add_client_options(command)


def show(args: Namespace) -> None:
    if args.keys:
        _show_keys(args)
        return
    with client_for(args) as client:
        listed = client.list_sources(args.collection) if args.collection else client.list_collections()
    if args.json:
        print_json([{"name": each.name, "documents": each.documents} for each in listed])
    elif listed:
        kind = "Source" if args.collection else "Collection"
        print_table([kind, ">Documents"], [(each.name, f"{each.documents:,}") for each in listed])
    else:
        say("Nothing is indexed yet. Add files with `chaja index`.")


def _show_keys(args: Namespace) -> None:
    if not args.collection:
        raise CommandError("--keys needs a collection's name", 2)
    with client_for(args) as client:
        keys = client.list_keys(args.collection)
    if args.json:
        print_json(keys)
    elif keys:
        print_table(["Key", "Types"], [(key.name, ", ".join(key.types)) for key in keys])
    else:
        say("No document has metadata.")


def declare_update(command: ArgumentParser) -> None:
    command.set_defaults(run=update)
    add = command.add_argument
    add("ids", metavar="ID", nargs="+")
    add_collection_option(command)
    help_text = """such as '{"sold": true}'; other keys stay, and null removes a key"""
    add("--set", metavar="JSON", type=json_object, required=True, help=help_text)
    add_client_options(command)


def update(args: Namespace) -> None:
    updates = dict.fromkeys(args.ids, args.set)
    with client_for(args) as client:
        changes = client.update_metadata(choose_collection(client, args.collection), updates)
    if args.json:
        print_json(changes)
    else:
        say(f"Updated {counted(len(updates) - len(changes.unknown_ids), 'document')}")
    if changes.unknown_ids:
        raise CommandError(f"no document has the id {', '.join(f'“{id}”' for id in changes.unknown_ids)}")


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


def add_collection_option(command: ArgumentParser) -> None:
    command.add_argument("-c", "--collection", metavar="NAME", help="needed if there are several")


def choose_collection(client: Client, name: str | None) -> str:
    names = [name] if name else [collection.name for collection in client.list_collections()]
    if len(names) != 1:
        raise CommandError(f"give --collection; the service has: {', '.join(names) or 'none yet'}")
    return names[0]
