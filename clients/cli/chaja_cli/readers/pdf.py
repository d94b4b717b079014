"""A PDF's text layer, as paragraphs without the running heads."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2 as pdfium
from pypdfium2 import raw

from chaja_cli.errors import FileError
from chaja_cli.readers.containers import from_units
from chaja_cli.readers.content import Content, Line, levels_from_sizes, tidy
from chaja_cli.readers.marker import MARKER

_WORD = re.compile(r"\S+")
_PAGE_NUMBER = re.compile(
    r"[-–(\[ ]*(?:page )?\d{1,3}(?: ?(?:/|of) ?\d+)?[-–)\] ]*(?:쪽|페이지)?", re.IGNORECASE
)
_ARTICLE = re.compile(r"제 ?\d+ ?[조장]|(?i:article) \d")
_NEW_ITEM = re.compile(r"[①-⑳❶-❿■□▣◆◇●○▶※•∙·*【\[-]|\(?(?:\d{1,2}|[가나라마바사])[.)] |Q\d*[.:]")


@dataclass(slots=True)
class _Row:
    text: str
    size: float
    right: float
    middle: float


def read(data: bytes) -> Content:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise FileError("the PDF is encrypted; save a copy without a password") from error
        raise
    pages, widths, scanned = [], [], []
    with document:
        for number, page in enumerate(document, 1):
            pages.append(_rows(page))
            widths.append(page.get_width())
            if len(pages[-1]) <= 1 and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                scanned.append(number)
            page.close()
    if len(scanned) * 2 > len(pages) or not any(pages):
        raise FileError("the PDF is scanned or has no text layer; run OCR on it, or index the original")
    lines = levels_from_sizes(_paragraphs(_without_running_heads(pages), widths))
    notes = [f"left out: pages that are only pictures ({', '.join(map(str, scanned))})"] if scanned else []
    return Content(lines, notes=notes)


def _rows(page: pdfium.PdfPage) -> list[_Row]:
    """PDFium's own line breaks go missing after a full stop, so words are placed by their boxes."""
    layer = page.get_textpage()
    text = "".join(chr(raw.FPDFText_GetUnicode(layer.raw, index)) for index in range(layer.count_chars()))
    rows: list[_Row] = []
    for word in _WORD.finditer(text):
        left, bottom, _, top = layer.get_charbox(word.start(), loose=True)
        _, last_bottom, right, last_top = layer.get_charbox(word.end() - 1, loose=True)
        # PDFium writes a line's last hyphen as U+0002.
        letters = from_units(word[0]).replace("\x02", "-") + " " * text.startswith(" ", word.end())
        size = round(top - bottom) if word[0][0].isalnum() else 0
        if rows and abs(rows[-1].middle - (top + bottom) / 2) < (top - bottom) * 0.6 + 1:
            row = rows[-1]
            next_cell = left - row.right > 2 * (top - bottom) and not _ARTICLE.match(row.text)
            row.text += f" | {letters}" if next_cell else f" {letters}"
            row.size = min(row.size or size, size or row.size)
            row.right, row.middle = right, (last_top + last_bottom) / 2
        else:
            rows.append(_Row(letters, size, right, (last_top + last_bottom) / 2))
    return rows


def _without_running_heads(pages: list[list[_Row]]) -> list[list[_Row]]:
    def edges(rows: list[_Row]) -> list[_Row]:
        by_height = sorted(rows, key=lambda row: row.middle)
        return by_height[:2] + by_height[-2:]

    def shape(row: _Row) -> tuple[str, int]:
        return re.sub(r"\d+", "0", tidy(row.text)), round(row.middle / 4)

    def is_running(row: _Row, lowest: _Row) -> bool:
        text = tidy(row.text)
        if MARKER.search(text) or _ARTICLE.match(text):
            return False
        is_page_number = row is lowest and bool(_PAGE_NUMBER.fullmatch(text))
        return is_page_number or repeats[shape(row)] >= max(3, len(pages) / 3)

    candidates = list(map(edges, pages))
    repeats = Counter(each for rows in candidates for each in set(map(shape, rows)))
    running = {id(row) for rows in candidates for row in rows if is_running(row, rows[0])}
    return [[row for row in rows if id(row) not in running] for rows in pages]


def _paragraphs(pages: list[list[_Row]], widths: list[float]) -> Iterator[Line]:
    """Joins a row that fills the page's width to the next. Korean wraps inside words, with no space."""
    pieces: list[str] = []
    size, wraps = 0.0, False
    for rows, width in zip(pages, widths, strict=True):
        margin = max([0.75 * width, *(row.right for row in rows)])
        for row in rows:
            if pieces and not (wraps and abs(row.size - size) <= 1 and not _starts_anew(row.text)):
                yield Line(tidy("".join(pieces)), size=size)
                pieces = []
            size = size if pieces else row.size
            # Not every program writes the space at a row's end.
            pieces.append(row.text if "가" <= row.text[-1] <= "힣" else row.text + " ")
            ending = row.text.rstrip()
            wraps = row.right > margin - 2.5 * row.size and len(ending) > 25 and not _may_end(ending)
    if pieces:
        yield Line(tidy("".join(pieces)), size=size)


def _starts_anew(text: str) -> bool:
    is_heading = _ARTICLE.match(text) and len(text) < 40 and text.rstrip().endswith((")", "]", "】"))
    return bool(is_heading or _NEW_ITEM.match(text))


def _may_end(text: str) -> bool:
    return text.endswith((".", "?", "!", ")", "]", "】", "니다"))
