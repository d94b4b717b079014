"""Scores a running service on the bundled hard cases, by kind.

python benchmarks/quality_cases.py [--target HOST:PORT]
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import chaja
from chaja_cli.bundled import EXAMPLES, POLICY, index_example
from chaja_cli.commands.evaluate import ndcg

CASES = Path(__file__).parent / "cases"
METHODS: dict[str, dict[str, Any]] = {
    "vector": {"mode": "vector"},
    "keyword": {"mode": "keyword"},
    "hybrid": {},
    "rerank": {"rerank": True},
}

Case = dict[str, Any]


def read_lines(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def section_in_top_two(client: chaja.Client, case: Case, options: dict[str, Any]) -> float:
    hits = client.search(POLICY, case["question"], top_k=2, **options).hits
    return any(hit.title.endswith(case["section"]) for hit in hits)


def item_ndcg(client: chaja.Client, items: list[chaja.Item], case: Case, options: dict[str, Any]) -> float:
    ranked = client.rank(case["query"], items, top_k=10, **options).items
    return ndcg([case["relevant"].get(item.id, 0) for item in ranked], list(case["relevant"].values()))


def report(title: str, cases: list[Case], score: Callable[[Case, dict[str, Any]], float]) -> None:
    by_kind = defaultdict(list)
    for case in cases:
        by_kind[case["kind"]].append([score(case, options) for options in METHODS.values()])
    by_kind["all"] = [row for rows in by_kind.values() for row in rows]
    print(f"\n{title:30} cases", *(f"{method:>8}" for method in METHODS))
    for kind, rows in by_kind.items():
        print(f"{kind:30} {len(rows):5}", *(f"{fmean(column):8.2f}" for column in zip(*rows, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--target", default="127.0.0.1:50051")
    with chaja.Client(parser.parse_args().target, timeout=600) as client:
        print("model:", client.get_model().name)
        index_example(client, POLICY)
        questions = read_lines(CASES / "policy_questions.jsonl")
        report("Right section in the top 2", questions, partial(section_in_top_two, client))
        listings = read_lines(EXAMPLES / "barter/listings.jsonl")
        items = [chaja.Item(each["id"], each["title"], each["description"]) for each in listings]
        report("Items, nDCG@10", read_lines(CASES / "item_queries.jsonl"), partial(item_ndcg, client, items))


if __name__ == "__main__":
    main()
