"""Measure the emergency check: emergencies caught, false alarms and time.

python benchmarks/emergencies.py [--rules FILE] [--smalltalk FOLDER] [CASES.jsonl ...]
"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import Any

from orchestrator.triggers import Triggers

ROOT = Path(__file__).parent.parent
RULES = ROOT / "clients/cli/chaja_cli/examples/pet/emergencies.toml"
CASES = [ROOT / f"benchmarks/cases/emergencies_{name}.jsonl" for name in ("dev", "heldout")]
LONGEST_MESSAGE = 4000


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"


def report_cases(triggers: Triggers, path: Path) -> None:
    print(path.name)
    totals: Counter[str | None] = Counter()
    wrong: Counter[str | None] = Counter()
    for case in read_lines(path):
        trigger = triggers.match(case["message"])
        totals[case["expected"]] += 1
        if (trigger.kind if trigger else None) != case["expected"]:
            wrong[case["expected"]] += 1
            print(f"    expected {case['expected']}, got {trigger and trigger.name}: {case['message']}")
    for kind, total in totals.items():
        if kind:
            print(f"  {kind} caught: {share(total - wrong[kind], total)}")
        else:
            print(f"  false alarms: {share(wrong[kind], total)}")


def report_smalltalk(triggers: Triggers, folder: Path) -> None:
    texts = [row["text"] for row in read_lines(folder / "queries.jsonl")]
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
    parser.add_argument("cases", nargs="*", type=Path, default=CASES, help="files of {message, expected}")
    parser.add_argument("--rules", type=Path, default=RULES)
    parser.add_argument("--smalltalk", type=Path, help="a folder whose queries.jsonl holds everyday {text}")
    options = parser.parse_args()
    triggers = Triggers.load(options.rules)
    for path in options.cases:
        report_cases(triggers, path)
    if options.smalltalk:
        report_smalltalk(triggers, options.smalltalk)
    report_time(triggers, [case["message"] for path in options.cases for case in read_lines(path)])


if __name__ == "__main__":
    main()
