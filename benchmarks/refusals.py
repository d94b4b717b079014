"""Without a Claude key: how much small talk is refused, and how many answerable questions.

    python -m benchmarks.refusals SMALL_TALK [--policy FILE QUESTIONS]... [--beir FOLDER]... [--tuning]
        [--example QUESTIONS [--phrasings FILE]]

SMALL_TALK is a JSON Lines file with a `text` on each line. A line of QUESTIONS is a question, a tab, and a
part of the title of the section that answers it. Adjust the code only to `--tuning` runs, which draw other
samples. `--example` asks the example policy; a line of `--phrasings` is one of its titles, a tab, and
phrasings with " | " between them.
"""

import argparse
import random
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import chaja
from benchmarks.helpers import read_lines
from chaja_cli.indexing.plan import IndexOptions
from chaja_cli.indexing.sync import sync
from orchestrator.text import squash
from tests.orchestrators import EXAMPLES, policy_documents, running_orchestrator
from tests.services import STAND_IN, running_embed_service

CASES = Path(__file__).parent / "cases"
SMALL_TALK_SAMPLE = 1000
BEIR_SAMPLE = 100


def sample(rows, size, tuning):
    places = random.Random(0).sample(range(len(rows)), size)
    if not tuning:
        places = random.Random(1).sample(sorted(set(range(len(rows))) - set(places)), size)
    return [rows[place] for place in places]


def index_policy(client, name, file, questions):
    for outcome in sync(client, name, [file], IndexOptions(), lambda *_: None):
        assert not outcome.error, outcome.error
    return [
        (question, lambda source, part=part: squash(part) in squash(source["title"]))
        for question, part in questions
    ]


def index_beir(client, name, folder, tuning):
    texts = {row["_id"]: row["text"] for row in read_lines(folder / "corpus.jsonl")}
    # A leading "[topic]" tag is not something a user would type.
    questions = {
        row["_id"]: re.sub(r"\[[^]]*]", "", row["text"]) for row in read_lines(folder / "queries.jsonl")
    }
    pairs = [line.split("\t")[:2] for line in (folder / "qrels.tsv").read_text().splitlines()[1:]]
    pairs = sample(pairs, BEIR_SAMPLE, tuning)
    client.upsert(name, [chaja.Document(each, texts[each]) for each in {each for _, each in pairs}])
    return [
        (questions[question], lambda source, wanted=wanted: source["id"] == wanted)
        for question, wanted in pairs
    ]


def index_example(client, name, questions, phrasings):
    lines = phrasings.read_text().splitlines() if phrasings else []
    written = {title: text.split(" | ") for title, text in (line.split("\t") for line in lines)}
    client.upsert(name, [replace(each, phrasings=written.get(each.id, [])) for each in policy_documents()])
    return [
        (case.get("question") or case["query"], lambda source, wanted=case["section"]: source["id"] == wanted)
        for case in read_lines(questions)
    ]


def example_questions():
    cases = read_lines(CASES / "policy_questions.jsonl") + read_lines(EXAMPLES / "barter/questions.jsonl")
    return [(case["question"], case["section"]) for case in cases if case.get("section")]


def measure(chat, name, small_talk, cases):
    chatter = [chat.ask(name, text)["reason"] == "not_found" for text in small_talk]
    replies = [(chat.ask(name, question), is_right) for question, is_right in cases]
    refused = [reply["reason"] == "not_found" for reply, _ in replies]
    right = [any(map(is_right, reply["sources"])) for reply, is_right in replies]
    return " | ".join(f"{sum(marks) / len(marks):.1%} of {len(marks)}" for marks in (chatter, refused, right))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("small_talk", type=Path)
    parser.add_argument("--policy", type=Path, nargs=2, action="append", default=[])
    parser.add_argument("--beir", type=Path, action="append", default=[], help="a set in BEIR's layout")
    parser.add_argument("--example", type=Path, help="JSON Lines with `question` and `section`")
    parser.add_argument("--phrasings", type=Path)
    parser.add_argument("--tuning", action="store_true", help="use the tuning samples and the example policy")
    parser.add_argument("--model", default=STAND_IN)
    options = parser.parse_args()
    small_talk = sample(
        [row["text"] for row in read_lines(options.small_talk)], SMALL_TALK_SAMPLE, options.tuning
    )
    policies = [
        (file, [line.split("\t") for line in questions.read_text().splitlines()])
        for file, questions in options.policy
    ]
    if options.tuning:
        policies.append((EXAMPLES / "barter/policy.md", example_questions()))

    with (
        tempfile.TemporaryDirectory() as folder,
        running_embed_service(folder, model=options.model) as embedder,
    ):
        sets = {}
        for file, questions in policies:
            sets[file.name] = index_policy(embedder.client, f"set{len(sets)}", file, questions)
        if options.example:
            for label, phrasings in {"example": None, "example, with phrasings": options.phrasings}.items():
                if phrasings or not sets.get("example"):
                    sets[label] = index_example(
                        embedder.client, f"set{len(sets)}", options.example, phrasings
                    )
        for beir in options.beir:
            sets[beir.name] = index_beir(embedder.client, f"set{len(sets)}", beir, options.tuning)
        files = [Path(folder, f"set{number}.toml") for number in range(len(sets))]
        for file in files:
            file.write_text(f'name = "{file.stem}"\ncollection = "{file.stem}"\nkeep_unanswered = false')
        with running_orchestrator(folder, embedder.target, files) as chat:
            print("| Collection | Small talk refused | Answerable refused | Right section quoted |")
            print("|---|---|---|---|")
            for file, (label, cases) in zip(files, sets.items(), strict=True):
                print(f"| {label} | {measure(chat, file.stem, small_talk, cases)} |", flush=True)


if __name__ == "__main__":
    main()
