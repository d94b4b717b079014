"""Scores a running service on the bundled hard cases, by kind.

python benchmarks/quality_cases.py [--target HOST:PORT] [--methods NAME...] [--misses]
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean

import chaja
from benchmarks.helpers import read_lines
from chaja_cli.bundled import POLICY, index_example
from chaja_cli.commands.evaluate import ndcg
from chaja_examples import EXAMPLES

CASES = Path(__file__).parent / "cases"
METHODS = {
    "vector": {"mode": "vector"},
    "keyword": {"mode": "keyword"},
    "hybrid": {},
    "rerank": {"rerank": True},
}
# Each file of queries, and the listings that it is asked of.
ITEM_SETS = {
    "item_queries.jsonl": EXAMPLES / "barter/listings.jsonl",
    "second_queries.jsonl": CASES / "second_listings.jsonl",
    "third_queries.jsonl": CASES / "third_listings.jsonl",
}
POLICY_SETS = ("policy_questions.jsonl", "second_policy_questions.jsonl")
MISS = 0.75


def section_in_top_two(client, case, options):
    found = client.search(POLICY, case["question"], top_k=2, use_phrasings=False, **options)
    titles = [hit.title for hit in found.hits]
    return any(title.endswith(case["section"]) for title in titles), f"{case['question']}: {titles}"


def item_ndcg(client, items, case, options):
    ids = [item.id for item in client.rank(case["query"], items.values(), top_k=10, **options).items]
    score = ndcg([case["relevant"].get(id, 0) for id in ids], list(case["relevant"].values()))
    return score, f"{case['query']}: {[items[id].title for id in ids[:4]]}"


def report(title, cases, judge, args):
    by_kind = defaultdict(list)
    print(f"\n{title}")
    for case in cases:
        outcomes = {method: judge(case, METHODS[method]) for method in args.methods}
        by_kind[case["kind"]].append([score for score, _ in outcomes.values()])
        for method, (score, found) in outcomes.items():
            if args.misses and score < MISS:
                print(f"  {method} {score:.2f} {found}")
    by_kind["all"] = [row for rows in by_kind.values() for row in rows]
    print(f"{'':20} cases", *(f"{method:>8}" for method in args.methods))
    for kind, rows in by_kind.items():
        print(f"{kind:20} {len(rows):5}", *(f"{fmean(column):8.2f}" for column in zip(*rows, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--target", default="127.0.0.1:50051")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--misses", action="store_true", help=f"show what was found for scores under {MISS}")
    args = parser.parse_args()
    with chaja.Client(args.target, timeout=600) as client:
        print("model:", client.get_model().name)
        index_example(client, POLICY)
        for name in POLICY_SETS:
            report(
                f"{name}: right in the top 2",
                read_lines(CASES / name),
                partial(section_in_top_two, client),
                args,
            )
        for name, listings in ITEM_SETS.items():
            items = {x["id"]: chaja.Item(x["id"], x["title"], x["description"]) for x in read_lines(listings)}
            report(f"{name}: nDCG@10", read_lines(CASES / name), partial(item_ndcg, client, items), args)


if __name__ == "__main__":
    main()
