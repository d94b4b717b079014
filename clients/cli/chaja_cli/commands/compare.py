import json
import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean, median
from typing import Any

from chaja import DEFAULT_TARGET
from chaja_cli import bundled
from chaja_cli.arguments import add_client_options, count
from chaja_cli.chat_api import ChatApi, assistant_path, chat_api
from chaja_cli.connect import all_documents, connect
from chaja_cli.errors import CommandError
from chaja_cli.output import print_json, progress
from chaja_cli.scoring.compare_report import SETUPS, Figures, print_report
from chaja_cli.scoring.questions import LabelledQuestion, read_questions, resolve_labels
from chaja_cli.throwaway import throwaway
from chaja_examples import EXAMPLES

# The answer cache is off, or every round after the first would cost nothing in any set-up.
_ASSISTANT = """\
name = "{name}"
collection = {collection}
keep_unanswered = false

[retrieval]
{retrieval}

[cache]
prompt = {cached}
answers = false
"""
_WHOLE = "whole_policy = true\nbudget_tokens = 500000"
_INPUTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def declare(command: ArgumentParser) -> None:
    command.set_defaults(run=run)
    command.epilog = "With ANTHROPIC_API_KEY it makes paid calls. Without, it measures only the prompts."
    add = command.add_argument
    help_text = "question, section and keywords (default: the example)"
    add("questions", metavar="FILE", type=Path, nargs="?", help=help_text)
    add("-c", "--collection", metavar="NAME", help="the policy on a running service (default: the example)")
    add("--repeat", metavar="N", type=count, default=3, help="rounds of the questions (default: %(default)s)")
    add("-k", "--top-k", metavar="N", type=count, default=2, help="sections sent (default: %(default)s)")
    add_client_options(command)


def run(args: Namespace) -> None:
    if args.collection not in (None, bundled.POLICY) and not args.questions:
        raise CommandError("give a file of questions about that collection", 2)
    questions = read_questions(args.questions or EXAMPLES / "barter/questions.jsonl")
    collection = args.collection or bundled.POLICY
    with throwaway() as stack:
        if args.collection:
            target, key, tls, ca = (
                args.target or DEFAULT_TARGET,
                os.environ.get("CHAJA_API_KEY"),
                args.tls,
                args.tls_ca,
            )
        else:
            target, key, tls, ca = stack.start_embed_service(os.environ.get("CHAJA_MODEL")), None, False, None
        with connect(target, key, tls, ca) as client:
            if not args.collection:
                bundled.index_example(client, collection)
            labels = resolve_labels(questions, all_documents(client, collection))
            sections = client.get_collection(collection).documents
        settings = {"TARGET": target, "API_KEY": key, "TARGET_TLS": tls, "TARGET_TLS_CA": ca}
        url = stack.start_orchestrator(
            [_write_assistant(stack.folder, name, collection, args.top_k) for name in SETUPS],
            {f"CHAJA_{name}": str(value) for name, value in settings.items() if value},
        )
        with chat_api(url, key) as api:
            figures = {name: _preview(api, name, questions, labels) for name in SETUPS}
            if figures["whole"]["sections_sent"] != sections:
                raise CommandError(f"{collection} is too large to send whole, so there is nothing to compare")
            claude = api.get("/v1/assistants")["claude"]
            for name, measured in (_ask(api, questions * args.repeat) if claude else {}).items():
                figures[name] |= measured
    if args.json:
        print_json(
            {"claude": claude, "questions": len(questions), "rounds": args.repeat * claude, "setups": figures}
        )
    else:
        print_report(figures, len(questions), args.repeat * claude)
    if claude and any(each["failed"] for each in figures.values()):
        raise CommandError("some turns failed, so these figures are incomplete; the log above says why")


def _write_assistant(folder: Path, name: str, collection: str, top_k: int) -> Path:
    path = folder / f"{name}.toml"
    text = _ASSISTANT.format(
        name=name,
        collection=json.dumps(collection, ensure_ascii=False),
        retrieval=f"top_k = {top_k}" if name == "top-k" else _WHOLE,
        cached=json.dumps(name != "whole"),
    )
    path.write_text(text, "utf-8")
    return path


def _share(outcomes: Iterable[bool]) -> float | None:
    counted = list(outcomes)
    return fmean(counted) if counted else None


def _has_keywords(question: LabelledQuestion, text: str) -> bool:
    def squeezed(words: str) -> str:
        return "".join(words.casefold().replace(",", "").split())

    return all(squeezed(keyword) in squeezed(text) for keyword in question.keywords)


def _preview(
    api: ChatApi, name: str, questions: list[LabelledQuestion], labels: dict[str, set[str]]
) -> Figures:
    previews = [api.post(assistant_path(name, "preview"), {"message": each.text}) for each in questions]
    return {
        "sections_sent": fmean(len(preview["section_ids"]) for preview in previews),
        "prompt_characters": fmean(preview["characters"] for preview in previews),
        "estimated_tokens": fmean(preview["estimated_tokens"] for preview in previews),
        "evidence_sent": _share(
            any(not labels[label].isdisjoint(preview["section_ids"]) for label in question.expected)
            for question, preview in zip(questions, previews, strict=True)
            if question.expected
        ),
    }


def _ask(api: ChatApi, questions: list[LabelledQuestion]) -> dict[str, Figures]:
    """One set-up at a time: a retry with the whole policy must not read a cache that another paid for."""
    figures = {}
    with progress() as show:
        for name in reversed(SETUPS):
            replies = []
            for number, question in enumerate(questions):
                show(f"Asking Claude {len(questions)} questions: {SETUPS[name]}", number, len(questions))
                start = time.perf_counter()
                reply = api.post(assistant_path(name, "ask"), {"message": question.text})
                replies.append(reply | {"milliseconds": (time.perf_counter() - start) * 1000})
            figures[name] = _totals(questions, replies)
    return figures


def _totals(questions: list[LabelledQuestion], replies: list[Any]) -> Figures:
    def total(name: str) -> float:
        return float(sum(reply["usage"][name] for reply in replies))

    priced = all(reply["usage"]["cost_usd"] is not None for reply in replies)
    return {
        "input_tokens": sum(map(total, _INPUTS)),
        "cache_read_tokens": total("cache_read_input_tokens"),
        "output_tokens": total("output_tokens"),
        "second_looks": total("second_looks"),
        "cost_usd": total("cost_usd") if priced else None,
        "median_ms": median(reply["milliseconds"] for reply in replies),
        "keyword_accuracy": _share(
            reply["reason"] == "answered" and _has_keywords(question, reply["answer"])
            for question, reply in zip(questions, replies, strict=True)
            if question.keywords
        ),
        "failed": sum(reply["reason"].endswith("_unavailable") for reply in replies),
    }
