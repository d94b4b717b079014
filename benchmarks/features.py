"""What each feature of Search and Rank costs, through the SDK and as JSON, at two sizes.

Each query is sent three times: new through the SDK, again through the SDK, and again as JSON. Only the
first runs the embedding model. Every write has new values.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from dataclasses import asdict
from http.client import HTTPConnection
from pathlib import Path

import chaja
from benchmarks.helpers import milliseconds
from benchmarks.texts import Supply, Texts
from tests.orchestrators import running_orchestrator
from tests.services import STAND_IN, running_embed_service

DOCUMENTS, ITEMS = 1_000, 200
SEOUL = 37.55, 126.99


class Shop:
    """Listings with metadata. Every fourth has phrasings."""

    def __init__(self, titles, scale):
        self._titles, self._random = titles, random.Random(scale)
        self.name, self._ranked = f"shop-{scale}", ITEMS * scale
        self.documents = [self._listing(number) for number in range(DOCUMENTS * scale)]
        self._items = [chaja.Item(each.id, each.title) for each in self.documents[: self._ranked * 2]]
        self._full_items = [
            chaja.Item(each.id, each.title, phrasings=each.phrasings, metadata=each.metadata)
            for each in self.documents[: self._ranked]
        ]

    def fill(self, client):
        client.upsert(self.name, self.documents)
        for items in self._items[: self._ranked], self._items[self._ranked :], self._full_items:
            client.warm_items(items)

    def calls(self):
        """Each row's name, the SDK's method and its arguments."""
        pick, cheap = self._random.sample, {"price": {"$lt": 300_000}}
        screen = {"where": cheap, "sort": ["price:asc"], "facets": ["category"], "highlights": True}
        searches = {
            "Search": {},
            "with phrasings": {"use_phrasings": True},
            "with listing rules": {"listings": True},
            "in 100 ids": {"ids": [each.id for each in pick(self.documents, 100)]},
            "with a filter": {"where": cheap},
            "sorted": {"sort": ["price:asc"]},
            "with two facets": {"facets": ["category", "sold"]},
            "page 20": {"offset": 190},
            "with both boosts": {
                "recent": chaja.Recent("posted"),
                "near": chaja.Near(*SEOUL, half_life_km=5),
            },
            "with highlights": {"highlights": True},
            "similar to a document": {"query": "", "similar_to": self._some_id()},
            "reranked": {"rerank": True},
        }
        for name, options in searches.items():
            plain = {"collection": self.name, "query": self._titles.query(), "use_phrasings": False}
            yield name, "search", plain | options
        yield "Suggest", "suggest", {"collection": self.name, "query": self._titles.query()[:2]}
        ranks = {
            "Rank, known items in a new order": {"items": pick(self._items[: self._ranked], self._ranked)},
            "a new choice of known items": {"items": pick(self._items, self._ranked)},
            "with phrasings and a screen": {"items": pick(self._full_items, self._ranked), **screen},
        }
        for name, options in ranks.items():
            yield name, "rank", {"query": self._titles.query(), **options}

    def writes(self):
        updates = {self._some_id(): {"price": self._random.randrange(10**6)}}
        yield "UpdateMetadata of one", "update_metadata", {"collection": self.name, "updates": updates}
        documents = [self._listing(self._some_id(), is_phrased=False)]
        yield "Upsert of one", "upsert", {"collection": self.name, "documents": documents}

    def _some_id(self):
        return self._random.choice(self.documents).id

    def _listing(self, number, is_phrased=True):
        draw, [title] = self._random, self._titles.take(1)
        metadata = {
            "price": draw.randrange(1, 1000) * 1000,
            "category": f"category {draw.randrange(30)}",
            "sold": draw.random() < 0.3,
            "posted": int(time.time()) - draw.randrange(90 * 86_400),
            "lat": draw.gauss(SEOUL[0], 0.1),
            "lng": draw.gauss(SEOUL[1], 0.1),
        }
        words = title.split()
        phrasings = [" ".join(words[at::3]) for at in range(3)] if is_phrased and number % 4 == 0 else []
        return chaja.Document(str(number), "", title, metadata, phrasings=tuple(filter(None, phrasings)))


def post(http, path, body):
    http.request("POST", path, body, {"Content-Type": "application/json"})
    response = http.getresponse()
    reply = response.read()
    assert response.status == 200, reply


def measure(shop, client, http, rounds):
    """For each row, the times of each way to call it, in each round after the first."""
    times = {}
    for _ in range(rounds + 1):
        for name, method, arguments in shop.calls():
            body = json.dumps(arguments, ensure_ascii=False, default=asdict).encode()
            by_sdk = [milliseconds(getattr(client, method), **arguments) for _ in range(2)]
            times.setdefault(name, []).append([*by_sdk, milliseconds(post, http, f"/v1/{method}", body)])
        for name, method, arguments in shop.writes():
            times.setdefault(name, []).append([milliseconds(getattr(client, method), **arguments)])
    return {name: list(zip(*taken[1:], strict=True)) for name, taken in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=STAND_IN)
    parser.add_argument("--titles", type=Path, nargs="+", metavar="FILE", help="one on each line")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    titles, by_size = Supply("titles", options.titles, Texts(options.model), 14), []
    with (
        tempfile.TemporaryDirectory() as folder,
        running_embed_service(Path(folder, "data"), model=options.model) as service,
        running_orchestrator(Path(folder, "chat"), service.target) as orchestrator,
    ):
        for scale in 1, 10:
            shop = Shop(titles, scale)
            shop.fill(service.client)
            http = HTTPConnection("127.0.0.1", orchestrator.port)
            by_size.append(measure(shop, service.client, http, options.rounds))
    print("| Median, ms | SDK, new | Cached | JSON, cached | Ten times: SDK, new | Cached | JSON, cached |")
    print("|---" * 7 + "|")
    for name in by_size[0]:
        sizes = ([f"{statistics.median(way):.1f}" for way in times[name]] for times in by_size)
        print(f"| {name} |", *(f"{cell} |" for cells in sizes for cell in [*cells, "", ""][:3]))


if __name__ == "__main__":
    main()
