"""How Search, Rank and writes grow with the collection, inside one process (no network).

python benchmarks/scale.py [--model NAME] [--passages N]

Documents are the example listings, recombined. Queries go through the real model, with new text in every
call. The documents' vectors are random, which costs a scan the same and saves embedding them all.
"""

import argparse
import asyncio
import itertools
import json
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from statistics import median
from typing import Any

import embed_service  # noqa: F401  (limits BLAS threads, as in the service, before numpy loads)

# isort: split
import numpy as np

from chaja.structs import to_struct
from chaja.v1 import retrieval_pb2 as pb
from chaja_cli.bundled import EXAMPLES
from embed_service.models.embedder import Embedder
from embed_service.models.reranker import Reranker
from embed_service.models.scheduler import Scheduler
from embed_service.models.spec import embedder_spec
from embed_service.retrieval.passages import Passage
from embed_service.retrieval.snapshot import Entry, Snapshot
from embed_service.rpc import finding
from embed_service.searcher import Searcher
from embed_service.settings import Settings

CALLS = 60
LOAD_STEP = 4_000
FILTERS: dict[str, dict[str, Any]] = {
    "no filter": {},
    "one category": {"category": "가전"},
    "most pass": {"$or": [{"price": {"$gte": 10_000}}, {"tags": {"$contains": "책상"}}]},
}
LISTINGS = [json.loads(line) for line in (EXAMPLES / "barter/listings.jsonl").read_text("utf-8").splitlines()]


def entries(dimensions: int) -> Iterator[Entry]:
    chance, generator = random.Random(0), np.random.default_rng(0)
    for number in itertools.count():
        listing = chance.choice(LISTINGS)
        text = " ".join(each["description"] for each in [listing, *chance.sample(LISTINGS, 3)])
        vector = generator.standard_normal((1, dimensions), np.float32)
        metadata = {key: listing[key] for key in ("category", "price", "tags")}
        title, passages = f"{listing['title']} {number}", [Passage(text, 0, len(text))]
        yield Entry(str(number), title, text, "", metadata, passages, vector / np.linalg.norm(vector))


def queries() -> Iterator[str]:
    chance = random.Random(1)
    while True:
        wanted, other = chance.sample(LISTINGS, 2)
        yield " ".join(other["description"].split()[:2] + wanted["title"].split()[-2:])


async def median_ms(call: Callable[[Any], Awaitable[object]], requests: Iterator[Any]) -> float:
    times = []
    for request in itertools.islice(requests, CALLS):
        start = time.perf_counter()
        await call(request)
        times.append(time.perf_counter() - start)
    return median(times) * 1000


async def recall(searcher: Searcher, embedder: Embedder, snapshot: Snapshot, held: list[Entry]) -> float:
    vectors = np.concatenate([entry.vectors for entry in held])
    shares = []
    for query in itertools.islice(queries(), 10):
        exact = {held[at].id for at in (vectors @ (await embedder.embed([query], "query"))[0]).argsort()[-10:]}
        found = await finding.search(searcher, snapshot, pb.SearchRequest(query=query, mode=pb.SEARCH_MODE_VECTOR))
        shares.append(len(exact & {hit.id for hit in found.hits}) / len(exact))
    return float(np.mean(shares))


async def measure(searcher: Searcher, embedder: Embedder, passages: int) -> None:
    texts, supply = queries(), entries(embedder.dimensions)
    embed = await median_ms(lambda text: embedder.embed([text], "query"), texts)
    print(f"embedding the query alone: {embed:.1f} ms")
    items = [pb.Item(id=each["id"], title=each["title"], text=each["description"]) for each in LISTINGS]
    ranks = (pb.RankRequest(query=text, items=random.sample(items, len(items))) for text in texts)
    print(f"Rank, {len(items)} items met before: {await median_ms(partial(finding.rank, searcher), ranks):.1f} ms")

    for size in (12, passages // 10, passages):
        held = list(itertools.islice(supply, size))
        snapshot, start = Snapshot.empty(embedder.dimensions), time.perf_counter()
        for first in range(0, size, LOAD_STEP):
            snapshot = snapshot.apply(held[first : first + LOAD_STEP], [])
        print(f"{size:,} passages: indexed in {time.perf_counter() - start:.1f} s")
        print(f"  recall@10 against an exact scan: {await recall(searcher, embedder, snapshot, held):.2f}")
        for name, where in FILTERS.items():
            searches = (pb.SearchRequest(query=text, where=to_struct(where, "where")) for text in texts)
            print(f"  Search, {name}: {await median_ms(partial(finding.search, searcher, snapshot), searches):.1f} ms")
        times = []
        for entry in itertools.islice(supply, CALLS):
            start = time.perf_counter()
            snapshot = snapshot.apply([entry], [held[0].id])
            times.append((time.perf_counter() - start) * 1000)
        print(f"  one write: {median(times):.1f} ms, at most {max(times):.1f}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default=Settings().model)
    parser.add_argument("--passages", type=int, default=100_000)
    args = parser.parse_args()
    settings = Settings(model=args.model)
    with Scheduler(settings) as scheduler:
        embedder = Embedder.load(embedder_spec(settings), scheduler, settings)
        searcher = await Searcher.create(embedder, Reranker(scheduler, settings), None, settings.cache_dir)
        await measure(searcher, embedder, args.passages)


if __name__ == "__main__":
    asyncio.run(main())
