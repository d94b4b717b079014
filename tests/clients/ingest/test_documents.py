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
from hwpx import HwpxDocument

from chaja_ingest.errors import FileError
from tests.clients.ingest.reading import sections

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


either_hangul_format = pytest.mark.parametrize("suffix", ["hwp", "hwpx"])


@either_hangul_format
def test_hangul_files_keep_tables_and_notes_in_their_sections_and_drop_memos(tmp_path, suffix):
    document = HwpxDocument.new()

    def add_table(*texts):
        table = document.add_table(2, 2)
        for place, text in enumerate(texts):
            table.set_cell_text(*divmod(place, 2), text)

    document.page.set_header(text="머리말")
    document.notes.add_footnote("SECRET", document.add_paragraph("제1조 (메모) [내부]"))
    add_table(*["SECRET"] * 4)
    document.add_paragraph("제2조 (환불)")
    body = document.add_paragraph("SECRET7일😀")
    document.tracking.delete(body, match="SECRET")
    document.notes.add_memo("SECRET", anchor=body)
    document.notes.add_footnote("주말은 뺍니다.", body)
    add_table("종류", "기간", "카드", "3일")
    assert sections(tmp_path / f"a.{suffix}", document.to_bytes(format=suffix)) == {
        "제2조 (환불)": "7일😀\n주말은 뺍니다.\n| 종류 | 기간 |\n| 카드 | 3일 |"
    }


@either_hangul_format
def test_outline_paragraphs_in_hangul_files_are_headings_unless_they_form_a_list(tmp_path, suffix):
    document = HwpxDocument.new()
    for text, level in {"메모 [내부]": 1, "하위": 2, "SECRET": 0, "환불": 1, "카드": 2, "현금": 2}.items():
        document.add_heading(text, level) if level else document.add_paragraph(
            text, style=0, para_pr_id_ref=0
        )
    assert sections(tmp_path / f"a.{suffix}", document.to_bytes(format=suffix)) == {
        "2. 환불": "가. 카드\n나. 현금"
    }


@either_hangul_format
def test_automatic_article_numbers_in_hangul_files(tmp_path, suffix):
    document = HwpxDocument.new()
    (numbered,) = document.styles.ensure_numbering(kind="number", levels=[{"text": "제^1조"}])
    for title in ("(목적)", "(환불)"):
        document.add_paragraph(title, para_pr_id_ref=numbered)
        document.add_paragraph("본문입니다.", para_pr_id_ref=0)
    found = sections(tmp_path / f"a.{suffix}", document.to_bytes(format=suffix))
    assert list(found) == ["제1조 (목적)", "제2조 (환불)"]


def hwp(flags=1):
    data = bytearray(HwpxDocument.new().to_bytes(format="hwp"))
    data[data.index(b"HWP Document File") + 36] = flags
    return bytes(data)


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
    text = (
        "| Method | Note | Days |\n"
        "| Method: Card | Note: It may take longer with some banks abroad | Days: 3 |\n"
        "| | Note: Cash | Days: 1 |\n| | Note: Points | Days: 2 |"
    )
    assert sections(tmp_path / "a.pdf", bytes(document.output())) == {"Refunds": text, "Deposits": text}


def test_the_gaps_that_word_leaves_around_digits_in_a_pdf_are_no_spaces(tmp_path):
    def row(*parts):
        return "[" + " -250 ".join(f"<{part.encode('utf-16-be').hex()}>" for part in parts) + "] TJ T* "

    rows = row("제", "1", "조 (환불 기간)") + row("받은 날부터 7", "일 안에 합니다.")
    data = f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 5 0 R/Resources<</Font<</F 4 0 R>>>>>> endobj
4 0 obj <</Type/Font/Subtype/Type0/Encoding/UniKS-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0
/BaseFont/HYSMyeongJo-Medium/W[1 95 500]/CIDSystemInfo<</Registry(Adobe)/Ordering(Korea1)>>>>]>> endobj
5 0 obj <<>> stream
BT /F 10 Tf 20 TL 50 800 Td {rows} ET
endstream endobj
trailer <</Root 1 0 R>>"""
    assert sections(tmp_path / "a.pdf", data) == {"제1조 (환불 기간)": "받은 날부터 7일 안에 합니다."}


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
        ("a.hwp", hwp(flags=3), "encrypted"),
        ("a.hwp", hwp()[:2000], "damaged"),
        ("a.docx", hwp(), "encrypted"),
        ("a.docx", b"PK\x03\x04 cut", "damaged"),
        ("a.xlsx", b"question,answer", "damaged"),
        ("a.hwpx", HwpxDocument.new().to_bytes(), "empty"),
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


@either_hangul_format
def test_ruby_and_overlapped_letters_are_text(tmp_path, suffix):
    document = HwpxDocument.new()
    paragraph = document.add_paragraph("반납 ")
    paragraph.add_dutmal("期限", "기한")
    paragraph.add_composed_character("14")
    assert sections(tmp_path / f"a.{suffix}", document.to_bytes(format=suffix)) == {"a": "반납 期限(기한)14"}
