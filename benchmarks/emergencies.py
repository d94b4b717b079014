"""Measure the emergency check: emergencies caught, false alarms and time.

python benchmarks/emergencies.py [--rules PATH] [--smalltalk FOLDER] [CASES ...]
"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path

from orchestrator.pipeline.safety.triggers.matcher import Triggers

ROOT = Path(__file__).parent.parent
RULES = ROOT / "clients/examples/chaja_examples/pet/emergencies"
CASES = [RULES / "examples", ROOT / "benchmarks/cases/emergencies"]
LABELS = ("emergency", "crisis", "harmless")
LONGEST_MESSAGE = 4000


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"


def read_cases(folder: Path) -> dict[str, list[str]]:
    return {label: (folder / f"{label}.txt").read_text(encoding="utf-8").splitlines() for label in LABELS}


def report_cases(triggers: Triggers, folder: Path) -> None:
    print(folder.name)
    for label, messages in read_cases(folder).items():
        wrong = 0
        for message in messages:
            trigger = triggers.match(message)
            if (trigger.kind if trigger else "harmless") != label:
                wrong += 1
                print(f"    expected {label}, got {trigger and trigger.name}: {message}")
        if label == "harmless":
            print(f"  false alarms: {share(wrong, len(messages))}")
        else:
            print(f"  {label} caught: {share(len(messages) - wrong, len(messages))}")


def report_smalltalk(triggers: Triggers, folder: Path) -> None:
    lines = (folder / "queries.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    fired = Counter(trigger.kind for text in texts if (trigger := triggers.match(text)))
    print(folder.name)
    for kind in ("emergency", "crisis"):
        print(f"  taken for {kind}: {share(fired[kind], len(texts))}")


def milliseconds(triggers: Triggers, message: str) -> float:
    start = time.perf_counter()
    triggers.match(message)
    return (time.perf_counter() - start) * 1000


def report_time(triggers: Triggers, messages: list[str]) -> None:
    usual = statistics.median(milliseconds(triggers, message) for message in messages)
    # A message that sets nothing off is the slowest kind, since every rule is tried.
    quiet = [message for message in messages if not triggers.match(message)][::10]
    longest = max(milliseconds(triggers, (f"{text} " * LONGEST_MESSAGE)[:LONGEST_MESSAGE]) for text in quiet)
    print(f"median {usual:.2f} ms a message; at most {longest:.0f} ms at {LONGEST_MESSAGE} characters")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the emergency check.")
    parser.add_argument(
        "cases", nargs="*", type=Path, default=CASES, help="folders with a .txt for each label"
    )
    parser.add_argument("--rules", type=Path, default=RULES)
    parser.add_argument("--smalltalk", type=Path, help="a folder whose queries.jsonl holds everyday {text}")
    options = parser.parse_args()
    triggers = Triggers.load(options.rules)
    for path in options.cases:
        report_cases(triggers, path)
    if options.smalltalk:
        report_smalltalk(triggers, options.smalltalk)
    report_time(
        triggers, [text for path in options.cases for texts in read_cases(path).values() for text in texts]
    )


if __name__ == "__main__":
    main()
