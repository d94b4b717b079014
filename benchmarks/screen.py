"""The search screen beside Meilisearch, on the same real titles: relevance, then time.

python -m benchmarks.screen FOLDER TITLES [--model NAME] [--meilisearch PROGRAM] [--listings N]

FOLDER holds labelled titles, as for quality_phrasings.py. TITLES has more real titles, one on each line:
some become the timed listings, with made-up prices and districts, and the rest give the timed queries.
"""

import argparse
import json
import random
import subprocess
import tempfile
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import fmean, median

import chaja
from benchmarks.helpers import milliseconds, read_lines
from benchmarks.quality_phrasings import read_pairs
from chaja_cli.commands.evaluate import ndcg
from tests.scripted_claude import eventually
from tests.services import STAND_IN, free_port, is_listening, running_embed_service

CALLS = 100
# The same request to Chaja and to Meilisearch.
SCREENS = {
    "Search": ({}, {}),
    "With a filter, facets and highlights": (
        {"where": {"price": {"$lt": 200_000}}, "facets": ["district"], "highlights": True},
        {"filter": "price < 200000", "facets": ["district"], "showMatchesPosition": True},
    ),
    "Cheapest first": ({"sort": ["price:asc"]}, {"sort": ["price:asc"]}),
    "Search, with Chaja by keywords alone": ({"mode": "keyword"}, {}),
}


class Meilisearch:
    def __init__(self, port):
        self._connection = HTTPConnection("127.0.0.1", port)

    def call(self, method, path, body=None):
        data = None if body is None else json.dumps(body)
        self._connection.request(method, path, data, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        reply = json.load(response)
        assert response.status < 300, reply
        return reply

    def upsert(self, index, documents):
        settings = {
            "searchableAttributes": ["title", "phrasings"],
            "filterableAttributes": ["price", "district"],
            "sortableAttributes": ["price"],
        }
        self.call("PATCH", f"/indexes/{index}/settings", settings)
        rows = [{"id": d.id, "title": d.title, "phrasings": d.phrasings, **d.metadata} for d in documents]
        task = self.call("POST", f"/indexes/{index}/documents?primaryKey=id", rows)["taskUid"]
        eventually(lambda: self.call("GET", f"/tasks/{task}")["status"] == "succeeded", 600)

    def search(self, index, query, **options):
        return self.call("POST", f"/indexes/{index}/search", {"q": query, "limit": 10, **options})["hits"]


@contextmanager
def running_meilisearch(program, folder):
    port = free_port()
    command = [program, "--no-analytics", "--log-level", "OFF", "--http-addr", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: is_listening(port))
            yield Meilisearch(port)
        finally:
            process.terminate()


def report_relevance(client, peer, folder):
    titles, cases = read_pairs(folder / "titles.tsv"), read_lines(folder / "queries.jsonl")
    written = {id: text.split(" | ") for id, text in read_pairs(folder / "phrasings.tsv").items()}
    for name, phrasings in ("titles", {}), ("phrased", written):
        listings = [chaja.Document(id, "", titles[id], phrasings=phrasings.get(id, ())) for id in titles]
        client.upsert(name, listings)
        peer.upsert(name, listings)
        ours = [[hit.id for hit in client.search(name, case["query"], listings=True).hits] for case in cases]
        theirs = [[hit["id"] for hit in peer.search(name, case["query"])] for case in cases]
        scores = (fmean(map(ndcg_of, cases, found)) for found in (ours, theirs))
        print_row(f"nDCG@10, {name}", *(f"{score:.2f}" for score in scores))


def ndcg_of(case, ids):
    return ndcg([id in case["relevant"] for id in ids], [1] * len(case["relevant"]))


def report_times(client, peer, titles, count):
    chance = random.Random(0)
    chance.shuffle(titles)
    listings = [
        chaja.Document(str(n), "", title, {"price": chance.randrange(500) * 1_000, "district": f"d{n % 25}"})
        for n, title in enumerate(titles[:count])
    ]
    taken = (milliseconds(each.upsert, "timed", listings) for each in (client, peer))
    print_row(f"Indexing {count:,} titles, s", *(f"{each / 1000:.1f}" for each in taken))

    queries = iter(dict.fromkeys(" ".join(title.split()[:2]) for title in titles[count:]))
    for name, (ours, theirs) in SCREENS.items():
        own = [next(queries) for _ in range(CALLS)]
        times = (
            [milliseconds(client.search, "timed", query, listings=True, **ours) for query in own],
            [milliseconds(peer.search, "timed", query, **theirs) for query in own],
        )
        print_row(f"{name}, median ms", *(f"{median(each):.1f}" for each in times))


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("titles", type=Path)
    parser.add_argument("--model", default=STAND_IN)
    parser.add_argument("--meilisearch", default="meilisearch")
    parser.add_argument("--listings", type=int, default=8_000)
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        running_embed_service(folder, model=args.model) as service,
        running_meilisearch(args.meilisearch, folder) as peer,
    ):
        print_row("", "Chaja", f"Meilisearch {peer.call('GET', '/version')['pkgVersion']}")
        print_row("---", "---", "---")
        report_relevance(service.client, peer, args.folder)
        report_times(service.client, peer, args.titles.read_text("utf-8").splitlines(), args.listings)


if __name__ == "__main__":
    main()
