"""nDCG@10 of a running service on BEIR folders, by method.

python benchmarks/quality.py FOLDER... [--target HOST:PORT] [--queries N] [--methods NAME...]

Each folder becomes the collection `quality-<folder>`, which is kept, so a second run embeds nothing.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

import chaja
from chaja_cli.commands.evaluate import ndcg
from chaja_cli.scoring.questions import read_corpus, read_questions

SEARCHES: dict[str, dict[str, Any]] = {
    "vector": {"mode": "vector"},
    "keyword": {"mode": "keyword"},
    "hybrid": {},
    "rerank": {"rerank": True},
}


def plain_design(
    client: chaja.Client, documents: Sequence[chaja.Document], queries: Sequence[str]
) -> Iterator[list[str]]:
    """One vector for each document, cut at the model's window."""
    texts = [f"{document.title}\n{document.text}".strip() for document in documents]
    vectors = np.array([each.values for each in client.embed(texts, "passage")])
    for query in client.embed(queries, "query"):
        yield [documents[at].id for at in (-vectors @ query.values).argsort()[:10]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--target", default="127.0.0.1:50051")
    parser.add_argument("--queries", type=int, default=400, help="every k-th query, up to this many")
    parser.add_argument("--methods", nargs="+", choices=["plain", *SEARCHES], default=["plain", *SEARCHES])
    args = parser.parse_args()

    with chaja.Client(args.target, timeout=600) as client:
        print("model:", client.get_model().name)
        for folder in args.folders:
            collection, documents = f"quality-{folder.name}", read_corpus(folder)
            client.replace_source(collection, folder.name, documents)
            questions = read_questions(folder)
            questions = questions[:: max(1, len(questions) // args.queries)][: args.queries]
            queries = [question.text for question in questions]
            for method in args.methods:
                if method == "plain":
                    found = list(plain_design(client, documents, queries))
                else:
                    results = (client.search(collection, query, **SEARCHES[method]) for query in queries)
                    found = [[hit.id for hit in result.hits] for result in results]
                score = fmean(
                    ndcg([question.expected.get(id, 0) for id in ids], list(question.expected.values()))
                    for question, ids in zip(questions, found, strict=True)
                )
                print(f"{folder.name:20} {len(queries):5} queries  {method:8} {score:.3f}", flush=True)


if __name__ == "__main__":
    main()
