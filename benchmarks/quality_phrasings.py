"""Scores a running service with no, half and all documents phrased.

python benchmarks/quality_phrasings.py [--titles FOLDER] [--small-talk FILE] [--off-topic FILE]

The example policy is always scored. FOLDER holds real listings:
  titles.tsv     an id, a tab and a title on each line
  phrasings.tsv  an id, a tab and its phrasings, separated by " | "
  queries.jsonl  `query`, `kind`, and the `relevant` ids
Each FILE is JSON Lines with a `text` on each line.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import chaja
from benchmarks.helpers import read_lines
from chaja_cli.commands.evaluate import ndcg
from chaja_examples import EXAMPLES
from chaja_ingest import ingest

CASES = Path(__file__).parent / "cases"
SMALL_TALK_SAMPLE = 500
OFF_TOPIC_SAMPLE = 400
# The first of the shuffled small talk were used to choose the threshold.
TUNING_SAMPLE = 1000


def read_pairs(path):
    return dict(line.split("\t") for line in path.read_text("utf-8").splitlines())


def phrased_policy():
    """The example policy's sections, each with its heading as its id."""
    sections = ingest((EXAMPLES / "barter/policy.md").read_bytes(), "policy.md").documents()
    return [replace(each, id=each.title.split(" > ")[-1], source="") for each in sections]


def half_phrased(documents, parity):
    return [each if at % 2 == parity else replace(each, phrasings=()) for at, each in enumerate(documents)]


def in_top_two(client, collection, cases, **options):
    found = (client.search(collection, case["question"], top_k=2, **options).hits for case in cases)
    return [case["section"] in [hit.id for hit in hits] for case, hits in zip(cases, found, strict=True)]


def report_policy(client, unanswerable):
    sections, cases = phrased_policy(), read_lines(CASES / "third_policy_questions.jsonl")
    client.replace_source("quality-policy", "policy", sections)
    print(f"policy: {len(cases)} questions")
    for use_phrasings in False, True:
        right = fmean(in_top_two(client, "quality-policy", cases, use_phrasings=use_phrasings))
        print(f"  phrasings {use_phrasings!s:5}  in the top 2 {right:.3f}", end="")
        for name, texts in ("questions", [case["question"] for case in cases]), *unanswerable.items():
            options = {"dynamic_top_k": True, "use_phrasings": use_phrasings}
            if kept := [bool(client.search("quality-policy", text, **options).hits) for text in texts]:
                print(f"  {name} with a hit {fmean(kept):.3f}", end="")
        print()
    right = {True: [], False: []}
    for parity in 0, 1:
        client.replace_source("quality-policy", "policy", half := half_phrased(sections, parity))
        is_phrased = {each.id: bool(each.phrasings) for each in half}
        for case, is_right in zip(cases, in_top_two(client, "quality-policy", cases), strict=True):
            right[is_phrased[case["section"]]].append(is_right)
    print(f"  half phrased: with {fmean(right[True]):.3f}, without {fmean(right[False]):.3f}", flush=True)


def title_scores(client, case, **options):
    """nDCG@10; and the precision and recall of the matches, as a sort or a count sees them."""
    relevant = set(case["relevant"])
    reply = client.search("quality-titles", case["query"], top_k=200, listings=True, **options)
    ids = [hit.id for hit in reply.hits]
    right = len(relevant.intersection(ids[: reply.total]))
    score = ndcg([id in relevant for id in ids[:10]], [1] * len(relevant))
    return score, right / reply.total if reply.total else None, right / len(relevant)


def report_titles(client, folder):
    phrasings, cases = read_pairs(folder / "phrasings.tsv"), read_lines(folder / "queries.jsonl")
    listings = [
        chaja.Document(id, "", title, phrasings=phrasings[id].split(" | ") if id in phrasings else ())
        for id, title in read_pairs(folder / "titles.tsv").items()
    ]
    client.replace_source("quality-titles", "titles", listings)
    runs = {"all": [title_scores(client, case) for case in cases]}
    runs["none"] = [title_scores(client, case, use_phrasings=False) for case in cases]
    client.replace_source("quality-titles", "titles", half_phrased(listings, 0))
    runs["half"] = [title_scores(client, case) for case in cases]

    print(f"titles: {len(cases)} queries over {len(listings)}; nDCG@10 with", *runs, "phrased")
    for kind in [*sorted({case["kind"] for case in cases}), "all"]:
        places = [at for at, case in enumerate(cases) if kind in (case["kind"], "all")]
        print(f"  {kind:22}", *(f"{fmean(run[at][0] for at in places):.3f}" for run in runs.values()))
    for name, column in ("precision of matches", 1), ("recall of matches", 2):
        known = ([row[column] for row in run if row[column] is not None] for run in runs.values())
        print(f"  {name:22}", *(f"{fmean(each):.3f}" for each in known))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--target", default="127.0.0.1:50051")
    parser.add_argument("--titles", type=Path)
    parser.add_argument("--small-talk", type=Path)
    parser.add_argument("--off-topic", type=Path)
    args = parser.parse_args()
    unanswerable = {}
    if args.small_talk:
        texts = [row["text"] for row in read_lines(args.small_talk)]
        unanswerable["small talk"] = random.Random(0).sample(texts, TUNING_SAMPLE + SMALL_TALK_SAMPLE)[
            TUNING_SAMPLE:
        ]
    if args.off_topic:
        texts = [row["text"] for row in read_lines(args.off_topic)]
        unanswerable["off topic"] = texts[:: max(1, len(texts) // OFF_TOPIC_SAMPLE)][:OFF_TOPIC_SAMPLE]
    with chaja.Client(args.target, timeout=600) as client:
        print("model:", client.get_model().name)
        report_policy(client, unanswerable)
        if args.titles:
            report_titles(client, args.titles)


if __name__ == "__main__":
    main()
