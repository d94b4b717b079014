"""Times the `chaja` command, or the SDK and the JSON routes, at a usual size and at ten times that.

python -m benchmarks.cli [commands | calls]
"""

import csv
import json
import random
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

import docx
import grpc
import openpyxl
from fpdf import FPDF
from hwpx import HwpxDocument

import chaja
from chaja.v1 import retrieval_pb2 as pb
from chaja.v1.retrieval_pb2_grpc import RetrievalStub
from chaja_cli.output import print_table
from chaja_examples import EXAMPLES
from tests.orchestrators import running_orchestrator
from tests.services import clean_environment, running_embed_service

WORDS = (EXAMPLES / "barter/policy.md").read_text("utf-8").split("## [")[0].replace("#", "").split()
RANDOM = random.Random(0)


def words(count: int) -> str:
    return " ".join(RANDOM.choices(WORDS, k=count))


def articles(count: int) -> Iterator[str]:
    for number in range(1, count + 1):
        yield from (f"제{number}조 ({words(1)})", f"{words(20)}.")


def rows(count: int) -> list[list[object]]:
    return [
        ["id", "상품명", "설명", "가격"],
        *([number, words(3), words(6), number * 100] for number in range(count)),
    ]


def write_text(path: Path, count: int) -> None:
    path.write_text("\n\n".join(articles(count)), "utf-8")


def write_docx(path: Path, count: int) -> None:
    document = docx.Document()
    for line in articles(count):
        document.add_paragraph(line)
    document.save(str(path))


def write_hwp(path: Path, count: int) -> None:
    document = HwpxDocument.new()
    for line in articles(count):
        document.add_paragraph(line)
    path.write_bytes(document.to_bytes(format="hwp"))


def write_pdf(path: Path, count: int) -> None:
    document = FPDF()
    document.add_page()
    document.set_font("Helvetica", size=10)
    for number in range(1, count + 1):
        for line in (
            f"Article {number} (Refunds)",
            "An order is refunded within seven days of its return. " * 4,
        ):
            document.multi_cell(0, 6, line, new_x="LMARGIN")
    document.output(str(path))


def write_csv(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows(count))


def write_xlsx(path: Path, count: int) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows(count):
        sheet.append(row)
    book.save(path)


def write_questions(path: Path, count: int) -> None:
    lines = (json.dumps({"question": words(4), "section": str(number)}) for number in range(count))
    path.write_text("\n".join(lines))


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
            for unit, count, write, suffix in (
                ("articles", 100, write_text, "md"),
                ("articles", 100, write_docx, "docx"),
                ("articles", 100, write_hwp, "hwp"),
                ("articles", 100, write_pdf, "pdf"),
                ("rows", 2000, write_csv, "csv"),
                ("rows", 2000, write_xlsx, "xlsx"),
            ):
                path = file(write, suffix, count * scale)
                yield (
                    f"index --dry-run, {count:,} {unit}, {suffix}",
                    timed("index", path, "-c", "dry", "--dry-run"),
                )
            items, collection = file(write_csv, "csv", 200 * scale), f"--collection=items-{scale}"
            yield "index, 200 new rows", timed("index", items, collection)
            yield "index, the same again", timed("index", items, collection)
            yield "search them", timed("search", "교환 취소", collection)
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
    {"commands": commands, "calls": calls}[sys.argv[1] if sys.argv[1:] else "commands"]()
