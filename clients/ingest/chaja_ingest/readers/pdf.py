"""A PDF's text layer, as paragraphs without the running heads."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import pypdfium2 as pdfium
from pypdfium2 import raw

from chaja_ingest.content import Content, Line, levels_from_sizes
from chaja_ingest.errors import FileError
from chaja_ingest.marks import is_marked
from chaja_ingest.readers.pdf_page import ARTICLE, Row, page_rows
from chaja_ingest.text import tidy

_PAGE_NUMBER = re.compile(
    r"[-–(\[ ]*(?:page )?\d{1,3}(?: ?(?:/|of) ?\d+)?[-–)\] ]*(?:쪽|페이지)?", re.IGNORECASE
)
_LONG_ROW = 25
_WRAP = re.compile(r"(?<!\S)(\S+)\n(?=(\S+))")
_NEW_ITEM = re.compile(r"[①-⑳❶-❿■□▣◆◇●○▶※•∙·*【\[-]|\(?(?:\d{1,2}|[가나라마바사])[.)] |Q\d*[.:]")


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
            pages.append(page_rows(page))
            widths.append(page.get_width())
            if len(pages[-1]) <= 1 and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                scanned.append(number)
            page.close()
    if len(scanned) * 2 > len(pages) or not any(pages):
        raise FileError("the PDF is scanned or has no text layer; run OCR on it, or index the original")
    lines = levels_from_sizes(_paragraphs(_without_running_heads(pages), widths))
    left_out = [f"pages that are only pictures ({', '.join(map(str, scanned))})"] if scanned else []
    return Content(lines, left_out=left_out)


def _without_running_heads(pages: list[list[Row]]) -> list[list[Row]]:
    def edges(rows: list[Row]) -> list[Row]:
        by_height = sorted(rows, key=lambda row: row.middle)
        return by_height[:2] + by_height[-2:]

    def shape(row: Row) -> tuple[str, int]:
        return re.sub(r"\d+", "0", tidy(row.text)), round(row.middle / 4)

    def is_running(row: Row, lowest: Row) -> bool:
        text = tidy(row.text)
        if is_marked(text) or ARTICLE.match(text):
            return False
        is_page_number = row is lowest and bool(_PAGE_NUMBER.fullmatch(text))
        return is_page_number or repeats[shape(row)] >= enough

    enough = 2 if len(pages) == 2 else max(3, len(pages) / 3)
    candidates = list(map(edges, pages))
    repeats = Counter(each for rows in candidates for each in set(map(shape, rows)))
    running = {id(row) for rows in candidates for row in rows if is_running(row, rows[0])}
    return [[row for row in rows if id(row) not in running] for rows in pages]


def _paragraphs(pages: list[list[Row]], widths: list[float]) -> Iterator[Line]:
    """Joins a row that fills its column to the next."""
    paragraph: list[Row] = []
    wraps, rejoin = False, _rejoiner([row for rows in pages for row in rows])
    for rows, width in zip(pages, widths, strict=True):
        long = [row for row in rows if len(row.text) > _LONG_ROW and not row.cells]
        for row in rows:
            goes_on = wraps and not row.cells and abs(row.size - paragraph[0].size) <= 1
            if paragraph and (not goes_on or _starts_anew(row.text)):
                yield _line(paragraph, rejoin)
                paragraph = []
            paragraph.append(row)
            wraps = not row.cells and not _may_end(row.text.rstrip()) and _fills_column(row, long, width)
    if paragraph:
        yield _line(paragraph, rejoin)


def _fills_column(row: Row, long: list[Row], width: float) -> bool:
    margin = max((each.right for each in long if each.left < row.right), default=width)
    beside_a_column = margin > 0.4 * width and any(each.left > margin for each in long)
    least = 0 if beside_a_column else 0.75 * width
    return len(row.text) > _LONG_ROW and row.right > max(margin, least) - 2.5 * row.size


def _rejoiner(rows: list[Row]) -> Callable[[str], str]:
    """Korean also wraps inside words. Where rows keep no last space, the file's other words tell which."""
    keeps_spaces = sum(row.text.endswith(" ") for row in rows) * 10 > len(rows)
    known = {word for row in rows for part in row.text.split("\n") for word in part.split()[1:-1]}

    def gap(wrap: re.Match[str]) -> str:
        end, start = wrap[1], wrap[2]
        is_fragment = any(len(part) == 1 and part not in known for part in (end, start))
        hangul = all("가" <= letter <= "힣" for letter in (end[-1], start[0]))
        inside_word = hangul and (keeps_spaces or is_fragment or end + start in known)
        return end if inside_word else f"{end} "

    return lambda text: _WRAP.sub(gap, text)


def _line(rows: list[Row], rejoin: Callable[[str], str]) -> Line:
    text = tidy(rejoin("\n".join(row.text for row in rows)))
    if rows[0].cells:
        return Line(text, literal=not rows[0].size)
    return Line(text, size=rows[0].size, bold=all(row.bold for row in rows))


def _starts_anew(text: str) -> bool:
    is_heading = ARTICLE.match(text) and len(text) < 40 and text.rstrip().endswith((")", "]", "】"))
    return bool(is_heading or _NEW_ITEM.match(text))


def _may_end(text: str) -> bool:
    return text.endswith((".", "?", "!", ")", "]", "】", "니다"))
