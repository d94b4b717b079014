"""A rule that was crossed out must not be quoted as if it held."""

import docx
import openpyxl
import pytest
from hwpx import HwpxDocument
from openpyxl.cell.rich_text import CellRichText, InlineFont, TextBlock
from openpyxl.styles import Font

from tests.clients.ingest.reading import sections

LIVE = {"환불": "기한은 7일"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "## 환불\n기한은 ~~30일~~ 7일\n## ~~메모 [내부]~~\nSECRET"),
        (
            "a.html",
            "<h2>환불</h2>기한은 <del>30일</del> <i style='text-decoration: line-through'>9일</i> 7일",
        ),
    ],
)
def test_markup(tmp_path, name, text):
    assert sections(tmp_path / name, text) == LIVE


def test_word(tmp_path):
    document = docx.Document()
    document.add_heading("환불", 1)
    paragraph = document.add_paragraph("기한은 ")
    paragraph.add_run("30일 ").font.strike = True
    paragraph.add_run("7일")
    document.save(tmp_path / "a.docx")
    assert sections(tmp_path / "a.docx") == LIVE


@pytest.mark.parametrize("kind", ["hwp", "hwpx"])
def test_hangul(tmp_path, kind):
    document = HwpxDocument.new()
    paragraph = document.add_paragraph("기한은 ")
    paragraph.add_run("30일 ", strike=True)
    paragraph.add_run("7일")
    assert list(sections(tmp_path / f"a.{kind}", document.to_bytes(format=kind)).values()) == ["기한은 7일"]


def test_excel(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["질문", "답변"])
    workbook.active.append(
        ["환불", CellRichText("기한은 ", TextBlock(InlineFont(strike=True), "30일 "), "7일")]
    )
    workbook.active.append(["쿠폰", "석 달 동안 써요"])
    for cell in workbook.active[3]:
        cell.font = Font(strike=True)
    workbook.save(tmp_path / "a.xlsx")
    assert sections(tmp_path / "a.xlsx") == LIVE


def test_a_times_sign_is_not_emphasis(tmp_path):
    assert sections(tmp_path / "a.md", "## 크기\n*최대* 120*60*75, `2*3`") == {"크기": "최대 120*60*75, 2*3"}
