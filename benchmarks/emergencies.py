"""Measure the word rules of the safety check, without Claude, on labelled messages.

python benchmarks/emergencies.py --posts FILE [--labels FILE] [--self-harm FILE] [--smalltalk FILE]
"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path

from chaja_examples import EXAMPLES
from orchestrator.config.loading import load_config
from orchestrator.pipeline.safety.alerts import Safety
from orchestrator.pipeline.turn import TurnInput

LABELS = Path(__file__).parent / "cases/owner_posts_held.tsv"
LONGEST_MESSAGE = 4000


def read_pairs(path: Path) -> list[tuple[str, str]]:
    lines = (line.partition("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return [(first, rest) for first, _, rest in lines if rest]


def report(safety: Safety, title: str, messages: list[tuple[str, str]]) -> None:
    """For each label, how many of its messages raise each kind of alert."""
    totals, raised, milliseconds = Counter[str](), Counter[tuple[str, str]](), []
    for label, text in messages:
        start = time.perf_counter()
        alerts = safety.find(TurnInput(text[:LONGEST_MESSAGE]))
        milliseconds.append((time.perf_counter() - start) * 1000)
        totals[label] += 1
        raised.update((label, alert.kind) for alert in alerts)
        raised.update(
            (label, "unmistakable") for alert in alerts if alert.urgent and alert.kind == "emergency"
        )
    print(f"{title}: median {statistics.median(milliseconds):.2f} ms, at most {max(milliseconds):.0f} ms")
    for label, total in sorted(totals.items()):
        counts = ((kind, raised[label, kind]) for kind in ("emergency", "unmistakable", "self_harm"))
        print(f"  {label} ({total}): " + ", ".join(f"{kind} {n} ({n / total:.1%})" for kind, n in counts))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the word rules of the safety check.")
    parser.add_argument("--assistant", type=Path, default=EXAMPLES / "pet/pet.toml")
    parser.add_argument("--posts", type=Path, help="lines of: id, tab, text")
    parser.add_argument("--labels", type=Path, default=LABELS, help="lines of: id, tab, label")
    parser.add_argument("--self-harm", type=Path, help="lines of: label, tab, text")
    parser.add_argument("--smalltalk", type=Path, help='JSON lines with a "text"')
    options = parser.parse_args()
    if not (options.posts or options.self_harm or options.smalltalk):
        parser.error("name a file with --posts, --self-harm or --smalltalk")
    safety = Safety(load_config(options.assistant))
    if options.posts:
        labels = dict(read_pairs(options.labels))
        report(
            safety, "posts", [(labels[row], text) for row, text in read_pairs(options.posts) if row in labels]
        )
    if options.self_harm:
        report(safety, "self-harm", read_pairs(options.self_harm))
    if options.smalltalk:
        lines = options.smalltalk.read_text(encoding="utf-8").splitlines()
        report(safety, "small talk", [("everyday", json.loads(line)["text"]) for line in lines])


if __name__ == "__main__":
    main()
