"""Search over many listings, by the scan and by Chroma's index: time, agreement, memory and start-up.

python -m benchmarks.scale TITLES DATA_DIR [--model NAME] [--listings N] [--phrasings N]

TITLES is a UTF-8 file with a real listing's title on each line, or a folder of such .txt files. There are
seldom enough, so the listings are recombined: each has a real title, and a text and phrasings made of its
words and those of other titles. Queries are the first words of titles that no listing has, each sent once.

It starts its own services on DATA_DIR and keeps its work there. If it is stopped, run it again to resume.
"""

import argparse
import json
import random
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np

import chaja
from benchmarks.helpers import milliseconds
from tests.services import STAND_IN, running_embed_service

CALLS = 100
NEVER = 10**12
SECTIONS = 12
CASES = {
    "hybrid": {},
    "vectors alone": {"mode": "vector"},
    "10% pass a filter": {"where": {"district": {"$lt": 10}}},
    "1% pass a filter": {"where": {"district": 7}},
    "300 ids": {"ids": list(map(str, range(0, 3_000, 10)))},
}


def read_titles(path):
    """Titles for the listings, and queries."""
    files = sorted(path.glob("*.txt")) if path.is_dir() else [path]
    titles = sorted({line.strip() for file in files for line in file.read_text("utf-8").splitlines()} - {""})
    random.Random(0).shuffle(titles)
    needed = CALLS * len(CASES)
    queries = list(dict.fromkeys(" ".join(title.split()[:3]) for title in titles[: 2 * needed]))[:needed]
    if len(queries) < needed or len(titles) <= 2 * needed:
        raise SystemExit(f"{path} has too few titles")
    return titles[2 * needed :], queries


def listing(number, titles, phrasings):
    chance, title = random.Random(number), titles[number % len(titles)]

    def mixed():
        own, other = title.split(), chance.choice(titles).split()
        return " ".join([*chance.sample(own, min(2, len(own))), *other[:2]])[:100]

    metadata = {"district": chance.randrange(100), "price": chance.randrange(500) * 1_000}
    return chaja.Document(
        str(number), mixed(), title, metadata, phrasings=[mixed() for _ in range(phrasings)]
    )


def load(client, collection, count, make):
    held = {each.name: each.documents for each in client.list_collections()}.get(collection, 0)
    for start in range(held, count, 1_000):
        client.upsert(collection, map(make, range(start, min(start + 1_000, count))))
        print(f"stored {min(start + 1_000, count):,} of {count:,}", end="\r", flush=True)


@contextmanager
def started(label, data_dir, model, scan_limit):
    start = time.perf_counter()
    with (
        running_embed_service(data_dir, model=model, scan_limit=scan_limit) as service,
        chaja.Client(service.target, timeout=600) as client,
    ):
        if label:
            print(f"{label}: ready in {time.perf_counter() - start:.1f} s, {service.megabytes():.0f} MB")
        yield service, client


def search_all(client, collection, queries):
    """For each case: the milliseconds, and each query's top 10."""
    results = {}
    for number, (case, options) in enumerate(CASES.items()):
        times, tops = [], []
        for query in queries[number * CALLS : (number + 1) * CALLS]:
            start = time.perf_counter()
            result = client.search(collection, query, **options)
            times.append((time.perf_counter() - start) * 1000)
            assert not result.keywords_only
            tops.append([hit.id for hit in result.hits])
        results[case] = {"median": median(times), "p95": float(np.quantile(times, 0.95)), "tops": tops}
    return results


def time_writes(client, collection, queries):
    texts = queries[: CALLS // 4]
    upserts = [milliseconds(client.upsert, collection, [chaja.Document("extra", text)]) for text in texts]
    updates = [milliseconds(client.update_metadata, collection, {"extra": {"note": text}}) for text in texts]
    client.delete(collection, ["extra"])
    print(f"  one document, median ms: Upsert {median(upserts):.1f}, UpdateMetadata {median(updates):.1f}")


def remembered(path, measure):
    """A scan deletes the index, so a resumed run must not repeat it."""
    if not path.exists():
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def report(small, scanned, indexed):
    print(f"{'median ms (p95)':20}{f'{SECTIONS} documents':>14}{'scan':>16}{'index':>16}   top 10 shared")
    for case in CASES:
        cells = [
            f"{each[case]['median']:.1f} ({each[case]['p95']:.1f})" for each in (small, scanned, indexed)
        ]
        pairs = zip(scanned[case]["tops"], indexed[case]["tops"], strict=True)
        shared = fmean(len({*exact} & {*found}) / len(exact) for exact, found in pairs if exact)
        print(f"{case:20}{cells[0]:>14}{cells[1]:>16}{cells[2]:>16}   {shared:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("titles", type=Path)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--model", default=STAND_IN)
    parser.add_argument("--listings", type=int, default=200_000)
    parser.add_argument("--phrasings", type=int, default=4, help="of each listing")
    args = parser.parse_args()
    titles, queries = read_titles(args.titles)
    make = partial(listing, titles=titles, phrasings=args.phrasings)
    folder = args.data_dir / f"{args.phrasings}-phrasings"

    with tempfile.TemporaryDirectory() as empty:
        # The first start may compile the model and creates the catalog.
        with started("", empty, args.model, NEVER):
            pass
        with started("empty", empty, args.model, NEVER) as (_, client):
            load(client, "few", SECTIONS, make)
            small = search_all(client, "few", queries)
            time_writes(client, "few", queries)

    def scan():
        with started("", folder, args.model, NEVER) as (_, client):
            load(client, "listings", args.listings, make)
        with started("scan", folder, args.model, NEVER) as (service, client):
            print(f"{service.metric('chaja_vectors_in_memory'):,.0f} vectors")
            return search_all(client, "listings", queries)

    scanned = remembered(args.data_dir / f"scan-{args.listings}-{args.phrasings}.json", scan)
    with started("", folder, args.model, 0) as (service, _):
        start = time.perf_counter()
        while service.metric("chaja_vectors_in_memory"):
            time.sleep(1)
        print(f"the index was complete after {time.perf_counter() - start:.0f} s")
    with started("index", folder, args.model, 0) as (service, client):
        indexed = search_all(client, "listings", queries)
        time_writes(client, "listings", queries)
        print(f"  after these calls: {service.megabytes():.0f} MB")
    report(small, scanned, indexed)


if __name__ == "__main__":
    main()
