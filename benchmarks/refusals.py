"""Without a Claude key: how much small talk is refused, and how many answerable questions.

    python -m benchmarks.refusals SMALL_TALK [--faq FOLDER]

SMALL_TALK is a JSON Lines file with a `text` on each line. FOLDER is a set in BEIR's layout.
"""

import argparse
import json
import random
import re
import tempfile
from pathlib import Path

import chaja
from tests.orchestrators import EXAMPLES, policy_documents, running_orchestrator
from tests.services import running_embed_service

CASES = Path(__file__).parent / "cases"


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def example_policy():
    cases = read_lines(CASES / "policy_questions.jsonl") + read_lines(EXAMPLES / "barter/questions.jsonl")
    return policy_documents(), [(case["question"], case["section"]) for case in cases if case.get("section")]


def faq_sample(folder, size):
    texts = {row["_id"]: row["text"] for row in read_lines(folder / "corpus.jsonl")}
    # A leading "[topic]" tag is not something a user would type.
    questions = {
        row["_id"]: re.sub(r"\[[^]]*]", "", row["text"]) for row in read_lines(folder / "queries.jsonl")
    }
    pairs = [line.split("\t")[:2] for line in (folder / "qrels.tsv").read_text().splitlines()[1:]]
    sample = random.Random(0).sample(pairs, size)
    documents = [chaja.Document(name, texts[name]) for name in {name for _, name in sample}]
    return documents, [(questions[question], name) for question, name in sample]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("small_talk", type=Path)
    parser.add_argument("--faq", type=Path, help="also measure on a sample of this set")
    parser.add_argument("--faq-size", type=int, default=100)
    parser.add_argument("--messages", type=int, default=1000, help="how much of the small talk to sample")
    options = parser.parse_args()
    small_talk = random.Random(0).sample(
        [row["text"] for row in read_lines(options.small_talk)], options.messages
    )
    sets = {"policy": example_policy()} | (
        {"faq": faq_sample(options.faq, options.faq_size)} if options.faq else {}
    )

    with tempfile.TemporaryDirectory() as folder, running_embed_service(folder) as embedder:
        files = [Path(folder, f"{name}.toml") for name in sets]
        for file in files:
            file.write_text(f'name = "{file.stem}"\ncollection = "{file.stem}"\nkeep_unanswered = false')
        with (
            chaja.Client(embedder.target) as client,
            running_orchestrator(folder, embedder.target, files) as chat,
        ):
            print("| Collection | Small talk refused | Answerable refused | Right section quoted |")
            print("|---|---|---|---|")
            for name, (documents, cases) in sets.items():
                client.upsert(name, documents)
                chatter = [chat.ask(name, text)["reason"] == "not_found" for text in small_talk]
                replies = [(chat.ask(name, question), section) for question, section in cases]
                refused = [reply["reason"] == "not_found" for reply, _ in replies]
                right = [section in [each["id"] for each in reply["sources"]] for reply, section in replies]
                shares = (
                    f"{sum(marks) / len(marks):.1%} of {len(marks)}" for marks in (chatter, refused, right)
                )
                print(f"| {name}, {len(documents)} documents | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
