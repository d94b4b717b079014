import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from chaja_cli.arguments import add_client_options, count, json_object
from chaja_cli.chat_api import ChatApi, assistant_path, chat_api_for
from chaja_cli.errors import CommandError
from chaja_cli.output import excerpt, print_json, print_table, say, warn

_HISTORY_MESSAGES = 20


def declare_chat(command: ArgumentParser) -> None:
    command.set_defaults(run=chat)
    add = command.add_argument
    add("assistant", metavar="ASSISTANT", nargs="?", help="default: the only one, or support")
    add(
        "-m", "--message", metavar="TEXT", help="ask this and exit; otherwise each line of input is a message"
    )
    add("--profile", metavar="JSON", type=json_object, help="for an assistant that takes one, such as pet")
    add("--user-id", metavar="ID", help="who asks")
    add("--conversation", metavar="ID", help="store the talk on the server; needs --user-id")
    add_client_options(command, http=True)


def chat(args: Namespace) -> None:
    if args.conversation and not args.user_id:
        raise CommandError("--conversation needs --user-id", 2)
    interactive = args.message is None and sys.stdin.isatty()
    with chat_api_for(args) as api:
        name = api.choose_assistant(args.assistant)
        path = assistant_path(
            name, *(("conversations", args.conversation, "messages") if args.conversation else ("ask",))
        )
        fixed = {field: getattr(args, field) for field in ("user_id", "profile") if getattr(args, field)}
        history: list[dict[str, str]] = []
        if interactive:
            warn(f"Talking to {name}. Ctrl-D ends.")
        for message in [args.message] if args.message is not None else _typed_lines(interactive):
            body = fixed | {"message": message} | ({} if args.conversation else {"history": history})
            try:
                reply = _turn(api, path, body, as_json=args.json)
            except (CommandError, UnicodeError) as error:
                if not interactive:
                    raise
                warn(f"error: {error}")
                continue
            turns = [{"role": "user", "content": message}, {"role": "assistant", "content": reply["answer"]}]
            history = (history + turns)[-_HISTORY_MESSAGES:]


def _typed_lines(interactive: bool) -> Iterator[str]:
    if interactive:
        with suppress(ImportError):
            import readline  # noqa: F401  It gives input() line editing that knows Hangul's width.
    with suppress(EOFError):
        while True:
            if line := input("\n> " if interactive else "").strip():
                yield line
    if interactive:
        say()


def _turn(api: ChatApi, path: str, body: dict[str, Any], *, as_json: bool) -> Any:
    if as_json:
        reply = api.post(path, body)
        print_json(reply, indent=None)
        return reply
    shown: list[str] = []

    def show(text: str) -> None:
        shown.append(text)
        say(text, end="")

    reply = api.stream(path, body, show)
    streamed, answer = "".join(shown), reply["answer"]
    # The final answer differs from the streamed text when Claude fails midway, or a check rejects it.
    say(
        answer[len(streamed) :]
        if answer.startswith(streamed)
        else f"\n[That answer was withdrawn.]\n{answer}"
    )
    print_details(reply)
    return reply


def print_details(reply: dict[str, Any]) -> None:
    lines = []
    for source in reply["sources"]:
        quote = "" if source["quote"] in reply["answer"] else f": {excerpt(source['quote'])}"
        named = source["id"] if source["title"] in source["id"] else f"{source['title']} ({source['id']})"
        lines.append(f"  source: {named}{quote}")
    for line in dict.fromkeys(lines):
        say(line)
    facts = [reply["agent"], reply["reason"]]
    facts += [f"action {reply['action']}"] * (reply["action"] != "none") + ["cached"] * reply["cached"]
    say(f"  [{', '.join(facts)}, {reply['timings_ms']['total']:,.0f} ms]")


def declare_unanswered(command: ArgumentParser) -> None:
    command.set_defaults(run=unanswered)
    add = command.add_argument
    add("assistant", metavar="ASSISTANT", nargs="?", help="default: the only one, or support")
    add("--limit", metavar="N", type=count, default=100, help="(default: %(default)s)")
    add_client_options(command, http=True)


def unanswered(args: Namespace) -> None:
    with chat_api_for(args) as api:
        path = assistant_path(api.choose_assistant(args.assistant), "unanswered")
        questions = api.get(path, limit=args.limit)["questions"]
    if args.json:
        print_json(questions)
    elif questions:
        rows = [(each["count"], each["last_asked_at"], excerpt(each["question"], 300)) for each in questions]
        print_table([">Asked", ">Last", "Question"], rows)
    else:
        say("No question has gone unanswered.")
