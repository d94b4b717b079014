"""Times the `chaja` command, the file readers, or the SDK and the JSON routes, at two sizes.

python -m benchmarks.cli [commands | readers | calls]
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from timeit import timeit

import grpc

import chaja
from benchmarks.sample_files import FORMATS, words, write_csv
from chaja.v1 import retrieval_pb2 as pb
from chaja.v1.retrieval_pb2_grpc import RetrievalStub
from chaja_cli.output import print_table
from chaja_ingest import ingest
from tests.orchestrators import running_orchestrator
from tests.services import clean_environment, running_embed_service

SCREEN = ["--listings", "--facet", "가격", "--sort", "가격:asc", "--highlights"]


def write_questions(path: Path, count: int) -> None:
    lines = (json.dumps({"question": words(4), "section": str(number)}) for number in range(count))
    path.write_text("\n".join(lines))


def readers() -> None:
    """From a file's bytes to its documents: the least CPU time of three runs, with the libraries loaded."""
    table = []
    with tempfile.TemporaryDirectory() as name:
        for suffix, (unit, usual, write) in FORMATS.items():
            table.append([suffix, f"{usual:,} {unit}"])
            for count in (usual, usual * 10):
                write(path := Path(name, f"{count}.{suffix}"), count)
                data, runs = path.read_bytes(), []
                for _ in range(3):
                    start = time.process_time()
                    documents = ingest(data, path.name).documents()
                    runs.append(time.process_time() - start)
                assert len(documents) == count, f"{path.name} gave {len(documents)} documents"
                table[-1].append(f"{min(runs) * 1000:.0f}")
    print_table(["Format", "Usual size", ">Usual, ms", ">Ten times, ms"], table)


def commands() -> None:
    with tempfile.TemporaryDirectory() as name, running_embed_service(Path(name, "data")) as service:
        environment = clean_environment(target=service.target)

        def timed(*arguments: object) -> float:
            start = time.perf_counter()
            command = [sys.executable, "-m", "chaja_cli", *map(str, arguments)]
            subprocess.run(command, env=environment, check=True, capture_output=True)
            return time.perf_counter() - start

        def file(write: Callable[[Path, int], None], suffix: str, count: int) -> Path:
            write(path := Path(name, f"{count}.{suffix}"), count)
            return path

        def measure(scale: int) -> Iterator[tuple[str, float]]:
            yield "--help", timed("--help")
            yield (
                "index --dry-run, 2,000 rows",
                timed("index", file(write_csv, "csv", 2000 * scale), "-c", "dry", "--dry-run"),
            )
            items, collection = file(write_csv, "csv", 200 * scale), f"--collection=items-{scale}"
            yield "index, 200 new rows", timed("index", items, collection)
            yield "index, the same again", timed("index", items, collection)
            yield "search them", timed("search", "교환 취소", collection)
            yield "search, with facets and highlights", timed("search", "교환 취소", collection, *SCREEN)
            yield "suggest", timed("suggest", "교", collection)
            yield (
                "eval, 20 questions on them",
                timed("eval", file(write_questions, "jsonl", 20 * scale), collection),
            )
            items = file(write_csv, "csv", 100 * scale)
            yield "rank, 100 new items", timed("rank", "교환 취소", items)
            yield "rank, the same again", timed("rank", "교환 취소", items)

        usual, large = dict(measure(1)), dict(measure(10))
    print_table(
        ["Command, at the usual size", ">Usual, s", ">Ten times, s"],
        [(label, f"{seconds:.2f}", f"{large[label]:.2f}") for label, seconds in usual.items()],
    )


def calls() -> None:
    """Every text was met before, so that the model's time does not hide each client's own."""
    with (
        tempfile.TemporaryDirectory() as name,
        running_embed_service(Path(name, "data")) as service,
        running_orchestrator(Path(name, "chat"), service.target) as orchestrator,
        grpc.insecure_channel(service.target, [("grpc.max_receive_message_length", -1)]) as channel,
    ):
        stub, client, query = RetrievalStub(channel), service.client, "교환 취소"
        http = HTTPConnection("127.0.0.1", orchestrator.port)
        items = [chaja.Item(str(number), words(3), words(6)) for number in range(1000)]
        client.upsert(
            "items", [chaja.Document(each.id, each.text, each.title, {"price": 1}) for each in items]
        )

        def post(path: str, **body: object) -> Callable[[], object]:
            encoded = json.dumps(body, ensure_ascii=False, default=asdict).encode()

            def send() -> bytes:
                http.request("POST", path, encoded, {"Content-Type": "application/json"})
                response = http.getresponse()
                assert response.status == 200, response.read()
                return response.read()

            return send

        def cases(scale: int) -> Iterator[tuple[str, list[Callable[[], object]]]]:
            top_k, some = 10 * scale, items[: 100 * scale]
            texts = [each.text for each in some]
            search = pb.SearchRequest(collection="items", query=query, top_k=top_k)
            rank = pb.RankRequest(query=query, items=[pb.Item(**asdict(each)) for each in some])
            embed = pb.EmbedRequest(texts=texts, role=pb.TEXT_ROLE_PASSAGE)
            yield (
                f"Search, {top_k} hits",
                [
                    lambda: stub.Search(search),
                    lambda: client.search("items", query, top_k=top_k),
                    post("/v1/search", collection="items", query=query, top_k=top_k),
                ],
            )
            yield (
                f"Rank, {len(some):,} items",
                [
                    lambda: stub.Rank(rank),
                    lambda: client.rank(query, some),
                    post("/v1/rank", query=query, items=some),
                ],
            )
            yield (
                f"Embed, {len(texts):,} texts",
                [
                    lambda: stub.Embed(embed),
                    lambda: client.embed(texts, "passage"),
                    post("/v1/embeddings", model="passage", input=texts, encoding_format="base64"),
                ],
            )

        table = []
        for label, ways in (case for scale in (1, 10) for case in cases(scale)):
            rounds = [[timeit(way, number=1) for way in ways] for _ in range(50)]
            table.append([label, *(f"{median(each) * 1000:.1f}" for each in zip(*rounds, strict=True))])
    print_table(["Median ms", ">Bare stub", ">SDK", ">JSON"], sorted(table))


if __name__ == "__main__":
    {"commands": commands, "readers": readers, "calls": calls}[sys.argv[1] if sys.argv[1:] else "commands"]()
