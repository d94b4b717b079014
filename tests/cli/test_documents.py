"""Word, HWP, HWPX and PDF files."""

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt
from fpdf import FPDF

from chaja_cli.errors import FileError
from tests.cli.hangul_files import hwp, hwpx, memo, note, paragraph, table
from tests.cli.reading import sections

W = nsdecls("w")


def test_word_publishes_only_what_a_reader_sees(tmp_path):
    document = docx.Document()
    document.add_heading("정책", 0)
    document.add_heading("환불", 1)
    text = document.add_paragraph("환불은 ")
    text.add_run("SECRET").font.hidden = True
    document.add_comment(text.runs[0], "SECRET")
    text._p.append(parse_xml(f"<w:del {W}><w:r><w:delText>SECRET</w:delText></w:r></w:del>"))
    text._p.append(parse_xml(f"<w:ins {W}><w:r><w:t>7일</w:t></w:r></w:ins>"))
    grid = document.add_table(2, 2)
    grid.cell(0, 0).merge(grid.cell(1, 0)).text = "카드"
    grid.cell(0, 1).text, grid.cell(1, 1).text = "3일", "5일"
    document.add_heading("메모 [내부]", 1)
    document.add_heading("하위", 2)
    document.add_table(1, 2).cell(0, 0).text = "SECRET"
    document.add_heading("배송", 1)
    document.add_paragraph("이틀", style="List Number")
    document.save(tmp_path / "a.docx")
    assert sections(tmp_path / "a.docx") == {
        "환불": "환불은 7일\n| 카드 | 3일 |\n| 카드 | 5일 |",
        "배송": "1. 이틀",
    }


@pytest.mark.parametrize(
    "hidden", [["[", "내부", "]"], ["메모 [내부]"], []], ids=["runs", "heading", "comment"]
)
def test_a_mark_that_word_does_not_print_still_counts(tmp_path, hidden):
    document = docx.Document()
    heading = document.add_heading("" if len(hidden) == 1 else "메모 ", 1)
    for text in hidden:
        heading.add_run(text).font.hidden = True
    if not hidden:
        document.add_comment(heading.runs[0], "[내부]")
    document.add_paragraph("SECRET")
    document.add_heading("배송", 1)
    document.add_paragraph("이틀")
    document.save(tmp_path / "a.docx")
    assert sections(tmp_path / "a.docx") == {"배송": "이틀"}


def test_a_footnote_stays_with_its_section(tmp_path):
    document = docx.Document()
    notes = ""
    for number, (heading, text) in enumerate([("제1조 (메모) [내부]", "SECRET"), ("제2조 (환불)", "각주")]):
        document.add_paragraph(heading)
        reference = parse_xml(f'<w:footnoteReference {W} w:id="{number}"/>')
        document.add_paragraph("가.").add_run()._r.append(reference)
        notes += f'<w:footnote w:id="{number}"><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:footnote>'
    blob = f"<w:footnotes {W}>{notes}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, blob, document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    document.save(tmp_path / "a.docx")
    assert sections(tmp_path / "a.docx") == {"제2조 (환불)": "가.\n각주"}


def test_word_articles_that_are_numbered_automatically(tmp_path):
    document = docx.Document()
    numbering = document.part.numbering_part.element
    level = '<w:lvl w:ilvl="0"><w:start w:val="1"/><w:lvlText w:val="제%1조"/></w:lvl>'
    numbering.insert(0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="90">{level}</w:abstractNum>'))
    list_id = numbering.add_num(90).numId
    for title in ("(목적)", "(환불)"):
        properties = document.add_paragraph(title)._p.get_or_add_pPr()
        properties.append(parse_xml(f'<w:numPr {W}><w:numId w:val="{list_id}"/></w:numPr>'))
        document.add_paragraph("가.")
    document.save(tmp_path / "a.docx")
    assert list(sections(tmp_path / "a.docx")) == ["제1조 (목적)", "제2조 (환불)"]


def test_word_headings_by_type_size_and_a_mark_in_the_page_header(tmp_path):
    document = docx.Document()
    for text, size in (("메모 [내부]", 16), ("하위", 14), ("SECRET" * 9, 11), ("환불", 16), ("가.", 11)):
        document.add_paragraph().add_run(text).font.size = Pt(size)
    document.save(tmp_path / "a.docx")
    assert sections(tmp_path / "a.docx") == {"환불": "가."}
    document.sections[0].header.paragraphs[0].text = "[대외비]"
    document.save(tmp_path / "a.docx")
    with pytest.raises(FileError, match="outside a recognised heading"):
        sections(tmp_path / "a.docx")


def test_hwp_keeps_tables_and_notes_in_their_sections_and_drops_memos(tmp_path):
    data = hwp(
        paragraph("제1조 (메모) [내부]", control=note("head", "머리말")),
        paragraph("", control=table([["SECRET", "SECRET"]])),
        paragraph("SECRET", control=note("fn  ", "SECRET")),
        paragraph("제2조 (환불)\n7일😀", control=note("tcmt", "SECRET")),
        paragraph("", control=table([["종류", "기간"], ["카드", "3일"]])),
        memo("SECRET"),
    )
    assert sections(tmp_path / "a.hwp", data) == {"제2조 (환불)": "7일😀\n| 종류 | 기간 |\n| 카드 | 3일 |"}


def test_hwpx_does_the_same(tmp_path):
    def p(text, extra=""):
        return f"<hp:p><hp:run><hp:t>{text}</hp:t>{extra}</hp:run></hp:p>"

    def grid(*texts):
        cells = "".join(f"<hp:tc><hp:subList>{p(text)}</hp:subList></hp:tc>" for text in texts)
        return p("", f"<hp:tbl><hp:tr>{cells}</hp:tr></hp:tbl>")

    remark = f'<hp:fieldBegin type="MEMO"><hp:subList>{p("SECRET")}</hp:subList></hp:fieldBegin>'
    body = p("제1조 (메모) [내부]") + grid("SECRET", "SECRET")
    body += p("제2조 (환불)<hp:lineBreak/><hp:deleteBegin/>SECRET<hp:deleteEnd/>7일", remark) + grid(
        "카드", "3일"
    )
    assert sections(tmp_path / "a.hwpx", hwpx(body)) == {"제2조 (환불)": "7일\n| 카드 | 3일 |"}


def test_outline_paragraphs_in_hangul_files_are_headings_unless_they_form_a_list(tmp_path):
    levels = {"메모 [내부]": 1, "하위": 2, "SECRET": 0, "환불": 1, "카드": 2, "현금": 2}
    header = "".join(
        f'<hh:paraPr id="{level}"><hh:heading type="OUTLINE" level="{level - 1}"/></hh:paraPr>'
        for level in (1, 2)
    )
    body = "".join(
        f'<hp:p paraPrIDRef="{level}"><hp:run><hp:t>{text}</hp:t></hp:run></hp:p>'
        for text, level in levels.items()
    )
    binary = hwp(*(paragraph(text, outline=level) for text, level in levels.items()))
    for name, data in (("a.hwpx", hwpx(body, header)), ("a.hwp", binary)):
        assert sections(tmp_path / name, data) == {"환불": "카드\n현금"}


def test_a_ruled_pdf_table_keeps_its_rows_under_bold_headings(tmp_path):
    document = FPDF()
    document.add_page()
    rows = [
        ["Method", "Note", "Days"],
        ["Card", "It may take longer with some banks abroad", "3"],
        ["", "Cash\nPoints", "1\n2"],
    ]
    for title in ("Refunds", "Deposits"):
        document.set_font("Helvetica", "B", 10)
        document.multi_cell(0, 8, title, new_x="LMARGIN")
        document.set_font("Helvetica", size=10)
        with document.table(rows, width=100, text_align="LEFT"):
            pass
    text = "Method | Note | Days\nCard | It may take longer with some banks abroad | 3\nCash | 1\nPoints | 2"
    assert sections(tmp_path / "a.pdf", bytes(document.output())) == {"Refunds": text, "Deposits": text}


def pdf(*pages, password=None):
    document = FPDF()
    if password:
        document.set_encryption(password, password)
    for number, texts in enumerate(pages, 1):
        document.add_page()
        document.set_font("Helvetica", size=10)
        if texts:
            document.text(90, 290, f"Shop terms, page {number}")
        else:
            document.rect(10, 10, 50, 50)
        for text in texts:
            document.multi_cell(0, 6, text, new_x="LMARGIN")
    return bytes(document.output())


def test_pdf_paragraphs_are_rejoined_without_running_heads(tmp_path):
    long = "We refund every order within seven days of its return, " * 5 + "under Article 3 (Shipping)."
    data = pdf(
        ["Article 1 (Refunds)", long, "Article 2 (Notes) [internal]"],
        ["SECRET"],
        ["Article 3 (Shipping)", "Two days."],
    )
    assert sections(tmp_path / "a.pdf", data) == {
        "Article 1 (Refunds)": long,
        "Article 3 (Shipping)": "Two days.",
    }


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf([]), "scanned"),
        ("a.pdf", pdf(["Text."], password="secret"), "encrypted"),
        ("a.pdf", pdf(["Text."])[:300], "damaged"),
        ("a.hwp", hwp(paragraph("가"), flags=3), "encrypted"),
        ("a.hwp", hwp(paragraph("가"))[:9000], "damaged"),
        ("a.docx", hwp(paragraph("가")), "encrypted"),
        ("a.docx", b"PK\x03\x04 cut", "damaged"),
        ("a.xlsx", b"question,answer", "damaged"),
        ("a.hwpx", hwpx(""), "empty"),
        ("a.md", b"", "empty"),
        ("a.txt", b" \r\n", "empty"),
        ("a.txt", bytes(range(256)), "save it as UTF-8"),
        ("a.doc", b"old", "save it as one of"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_names_the_cause(tmp_path, name, data, cause):
    with pytest.raises(FileError, match=cause):
        sections(tmp_path / name, data)
