"""Files of every format and of any size, for timing the readers."""

import csv
import json
import random
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import docx
import openpyxl
import pptx
import xlwt
from fpdf import FPDF
from hwpx import HwpxDocument

from chaja_examples import EXAMPLES

POLICY = re.sub("(?s)<!--.*?-->", "", (EXAMPLES / "barter/policy.md").read_text("utf-8")).split("## [")[0]
WORDS = [word for word in POLICY.split() if word.isalnum()]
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


def write_hangul(path: Path, count: int) -> None:
    document = HwpxDocument.new()
    for line in articles(count):
        document.add_paragraph(line)
    path.write_bytes(document.to_bytes(format="hwp" if path.suffix == ".hwp" else "hwpx"))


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


def write_xls(path: Path, count: int) -> None:
    book = xlwt.Workbook()
    sheet = book.add_sheet("상품")
    for number, row in enumerate(rows(count)):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    book.save(path)


def write_jsonl(path: Path, count: int) -> None:
    header, *records = rows(count)
    path.write_text("\n".join(json.dumps(dict(zip(header, each, strict=True))) for each in records))


def write_html(path: Path, count: int) -> None:
    item = "<div><button>{}?</button><div class='answer'><p>{}.</p></div></div>"
    items = "\n".join(item.format(words(4), words(20)) for _ in range(count))
    path.write_text(f"<style>.answer {{ display: none }}</style>{items}", "utf-8")


def write_pptx(path: Path, count: int) -> None:
    deck = pptx.Presentation()
    for _ in range(count):
        title, body = deck.slides.add_slide(deck.slide_layouts[1]).placeholders
        title.text, body.text = words(3), words(20)
    deck.save(str(path))


# For each suffix: what is counted, how many of them a usual file has, and how to write one.
FORMATS: dict[str, tuple[str, int, Callable[[Path, int], None]]] = {
    "txt": ("articles", 100, write_text),
    "md": ("articles", 100, write_text),
    "html": ("questions", 100, write_html),
    "docx": ("articles", 100, write_docx),
    "hwp": ("articles", 100, write_hangul),
    "hwpx": ("articles", 100, write_hangul),
    "pdf": ("articles", 100, write_pdf),
    "pptx": ("slides", 30, write_pptx),
    "csv": ("rows", 2000, write_csv),
    "xlsx": ("rows", 2000, write_xlsx),
    "xls": ("rows", 2000, write_xls),
    "jsonl": ("rows", 2000, write_jsonl),
}
