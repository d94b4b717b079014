"""How Search, Rank, writes, memory and start-up grow with the collection, over gRPC.

python -m benchmarks.scale DATA_DIR [--model NAME] [--passages N]

Starts its own service on DATA_DIR and keeps the collection there, so a second run embeds nothing.
Documents are the example listings, recombined. Every query is new text.
"""

import argparse
import itertools
import json
import random
import time
from pathlib import Path
from statistics import fmean, median

import chromadb
import grpc
import numpy as np

import chaja
from chaja.structs import to_struct
from chaja.v1 import retrieval_pb2 as pb
from chaja.v1.retrieval_pb2_grpc import RetrievalStub
from chaja_examples import EXAMPLES
from embed_service.keys import text_key
from embed_service.retrieval.text.passages import readable, titled
from tests.services import STAND_IN, running_embed_service

CALLS = 100
FILTERS = {
    "no filter": {},
    "one category": {"category": "가전"},
    "most pass": {"$or": [{"price": {"$gte": 10_000}}, {"tags": {"$contains": "책상"}}]},
}
LISTINGS = [json.loads(line) for line in (EXAMPLES / "barter/listings.jsonl").read_text("utf-8").splitlines()]


def documents(count):
    chance = random.Random(0)
    made = []
    for number in range(count):
        listing, other = chance.sample(LISTINGS, 2)
        metadata = {key: listing[key] for key in ("category", "price", "tags")}
        text = f"{other['description'].split('. ')[0]} {number}"
        made.append(chaja.Document(str(number), text, listing["title"], metadata))
    return made


def queries():
    chance, seen = random.Random(1), set()
    while True:
        wanted, other = chance.sample(LISTINGS, 2)
        text = " ".join(other["description"].split()[:1] + wanted["title"].split()[-2:])
        if text not in seen:
            seen.add(text)
            yield text


def load(client, collection, wanted):
    held = {each.name: each.documents for each in client.list_collections()}.get(collection, 0)
    if held < len(wanted):
        client.upsert(collection, wanted[held:])


def report(name, call, requests):
    times = []
    for request in list(itertools.islice(requests, CALLS)):
        start = time.perf_counter()
        call(request)
        times.append((time.perf_counter() - start) * 1000)
    print(f"{name:52} median {median(times):6.2f} ms, p95 {np.quantile(times, 0.95):6.2f}", flush=True)


def time_ranks(stub, texts):
    report("Embed", stub.Embed, (pb.EmbedRequest(texts=[text], role=pb.TEXT_ROLE_QUERY) for text in texts))
    for size in (300, 2_000):
        items = [pb.Item(id=each.id, title=each.title, text=each.text) for each in documents(size + 100)]
        stub.WarmItems(pb.WarmItemsRequest(items=items[:size]))
        stub.WarmItems(pb.WarmItemsRequest(items=items[size:]))
        same = (pb.RankRequest(query=text, items=items[:size]) for text in texts)
        report(f"Rank, {size} items met before, the same list", stub.Rank, same)
        varied = (pb.RankRequest(query=text, items=random.sample(items, size)) for text in texts)
        report(f"Rank, {size} items met before, a new selection", stub.Rank, varied)


def time_collection(client, stub, collection, texts):
    for name, where in FILTERS.items():
        struct = to_struct(where, "where")
        searches = (pb.SearchRequest(collection=collection, query=text, where=struct) for text in texts)
        report(f"Search {collection}, {name}", stub.Search, searches)
    reranked = (pb.SearchRequest(collection=collection, query=text, rerank=True) for text in texts)
    report(f"Search {collection}, reranked", stub.Search, reranked)
    writes = ([chaja.Document("extra", text)] for text in texts)
    report(f"Upsert one into {collection}", lambda written: client.upsert(collection, written), writes)
    client.delete(collection, ["extra"])


def compare_with_exact(data_dir, held, searches):
    """`searches` pairs a query's vector with the ids that Search gave. Chroma has the float32 vectors."""
    folder = next(data_dir.rglob("chroma.sqlite3")).parent
    chroma = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
    index = max(chroma.list_collections(), key=lambda each: each.count())
    keys = [text_key(readable(titled(each.title, each.text))).hex() for each in held]
    stored = {}
    for start in range(0, len(keys), 5_000):
        batch = index.get(keys[start : start + 5_000], include=["embeddings"])
        stored.update(zip(batch["ids"], batch["embeddings"].astype(np.float32), strict=True))
    vectors = np.array([stored[key] for key in keys])

    recalls = []
    for query, found in searches:
        exact = (vectors @ np.array(query, np.float32)).argsort()[-10:]
        recalls.append(len({held[at].id for at in exact} & set(found)) / 10)
    print(f"recall@10 against an exact float32 scan: {fmean(recalls):.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--model", default=STAND_IN)
    parser.add_argument("--passages", type=int, default=100_000)
    args = parser.parse_args()
    held, texts, large = documents(args.passages), queries(), f"scale-{args.passages}"

    start = time.perf_counter()
    with (
        running_embed_service(args.data_dir, model=args.model) as service,
        chaja.Client(service.target, timeout=600) as client,
        grpc.insecure_channel(service.target) as channel,
    ):
        stored = sum(each.documents for each in client.list_collections())
        seconds = time.perf_counter() - start
        print(f"ready with {stored:,} documents in {seconds:.1f} s, {service.megabytes():.0f} MB")
        stub = RetrievalStub(channel)
        time_ranks(stub, texts)
        for collection, wanted in (("scale-12", held[:12]), (large, held)):
            load(client, collection, wanted)
            time_collection(client, stub, collection, texts)
        print(f"after these calls: {service.megabytes():.0f} MB")
        searches = [
            (
                client.embed([text], "query")[0].values,
                [hit.id for hit in client.search(large, text, mode="vector").hits],
            )
            for text in itertools.islice(texts, CALLS)
        ]
    compare_with_exact(args.data_dir, held, searches)


if __name__ == "__main__":
    main()
