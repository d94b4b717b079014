import sys
import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from chaja import Client, Item
from chaja_cli import bundled
from chaja_cli.arguments import variable
from chaja_cli.chat_api import ChatApi, assistant_path, chat_api
from chaja_cli.commands.chat import print_details
from chaja_cli.connect import connect
from chaja_cli.files import read_items
from chaja_cli.output import say
from chaja_cli.results import print_results
from chaja_cli.throwaway import STAND_IN, throwaway
from chaja_examples import EXAMPLES
from chaja_ingest import ColumnOptions
from service_kit.addresses import GRPC_PORT, HTTP_PORT

_QUESTIONS = (
    "택배로 교환하면 배송비는 누가 내나요?",
    "몇 살부터 가입할 수 있나요?",
    "오늘 저녁 메뉴 추천해 줘",
)
_NEED = "집이 너무 눅눅해요"
_LISTINGS = "barter-listings"


def declare(command: ArgumentParser) -> None:
    command.set_defaults(run=run)
    add = command.add_argument
    add("--model", metavar="NAME_OR_FOLDER", default=variable("MODEL"), help="the embedding model")
    add("--exit", action="store_true", help="stop afterwards, even on a terminal")


def run(args: Namespace) -> None:
    stays = sys.stdout.isatty() and not args.exit
    with throwaway() as stack:
        target = stack.start_embed_service(args.model, GRPC_PORT if stays else 0)
        with connect(target, None) as client:
            for collection in bundled.COLLECTIONS.keys() - {_LISTINGS}:
                bundled.index_example(client, collection)
            assistants = bundled.install_examples(stack.folder)
            url = stack.start_orchestrator(assistants, {"CHAJA_TARGET": target}, HTTP_PORT if stays else 0)
            model = client.get_model()
            say(
                f"\nModel: {model.name}"
                + " (a stand-in for the default)" * (not args.model and model.name == STAND_IN)
            )
            say(f"Engine: {model.engine}, {model.precision}, {model.threads} threads")
            with chat_api(url, None) as api:
                _ask(api)
            _rank(client)
            if stays:
                # Only now: indexing the listings earlier would have warmed the cold ranking.
                bundled.index_example(client, _LISTINGS)
        if stays:
            say(f"\nServing until Ctrl-C, which deletes the data. Open {url} for the console, or try:")
            say(f"  chaja chat --url {url}\n  chaja search '아이패드' -c {_LISTINGS} --target {target}")
            stack.services.watch()


def _ask(api: ChatApi) -> None:
    say("\nQuestions about a barter app's policy")
    if not api.get("/v1/assistants")["claude"]:
        say("Without ANTHROPIC_API_KEY, answers are quotations from the policy.")
    for question in _QUESTIONS:
        reply = api.post(assistant_path("support", "ask"), {"message": question})
        say(f"\n> {question}\n{reply['answer']}")
        print_details(reply)


def _rank(client: Client) -> None:
    items = list(read_items(EXAMPLES / bundled.COLLECTIONS[_LISTINGS], ColumnOptions()).values())
    bare = [replace(item, phrasings=()) for item in items]
    _show_rank(client, "캠핑 의자", bare, "cold, every item new, no phrasings")
    _show_rank(client, "ㅈㅈㄱ", bare, "warm, items met before")
    _show_rank(client, _NEED, bare, "warm, no phrasings")

    phrasings = sum(len(item.phrasings) for item in items)
    say(f"\nNow with {phrasings:,} model-written phrasings: other ways in which people ask for each item.")
    _show_rank(client, _NEED, items, "cold, every phrasing new")


def _show_rank(client: Client, query: str, items: list[Item], state: str) -> None:
    start = time.perf_counter()
    result = client.rank(query, items, top_k=3)
    milliseconds = (time.perf_counter() - start) * 1000
    titles = {item.id: item.title for item in items}
    say(f"\nRanked {len(items)} items for “{query}” in {milliseconds:,.0f} ms ({state})")
    print_results(result.items, [titles[each.id] for each in result.items], result.corrected_query)
