"""A PDF's text layer, read by where it stands on the page, without the running heads."""

import re
from collections import Counter

import pypdfium2 as pdfium
from pypdfium2 import raw

from chaja_ingest.content import Content, is_sentence
from chaja_ingest.errors import FileError
from chaja_ingest.marks import is_marked
from chaja_ingest.readers.pdf.drawing import drawings
from chaja_ingest.readers.pdf.layout import page_blocks, with_notes_last
from chaja_ingest.readers.pdf.paragraphs import ARTICLE, paragraphs
from chaja_ingest.readers.pdf.rows import Row
from chaja_ingest.readers.pdf.tables import Block
from chaja_ingest.readers.sizes import levels_from_sizes
from chaja_ingest.text import tidy

_PAGE_NUMBER = re.compile(
    r"[-–(\[ ]*(?:page )?\d{1,3}(?: ?(?:/|of) ?\d+)?[-–)\] ]*(?:쪽|페이지)?", re.IGNORECASE
)
_MANY_OUTLINES = 100
_DASHED_NUMBER = re.compile(r"[-–] ?\d{1,3} ?[-–]")


def read(data: bytes) -> Content:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise FileError("the PDF is encrypted; save a copy without a password") from error
        raise
    pages, scanned, outlined = [], [], []
    with document:
        for number, page in enumerate(document, 1):
            found, outlines = drawings(page)
            pages.append([block for drawing in found for block in page_blocks(drawing)])
            is_bare = len(pages[-1]) <= 1 and all(isinstance(block, Row) for block in pages[-1])
            if is_bare and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                scanned.append(number)
            elif outlines > max(_MANY_OUTLINES, sum(len(each.glyphs) for each in found) / 3):
                outlined.append(number)
            page.close()
    if len(scanned) * 2 > len(pages) or not any(pages):
        raise FileError("the PDF is scanned or has no text layer; run OCR on it, or index the original")
    lines = levels_from_sizes(paragraphs(list(with_notes_last(_without_running_heads(pages)))))
    left_out = [f"pages that are only pictures ({', '.join(map(str, scanned))})"] if scanned else []
    warning = (
        f"page{'s' * (len(outlined) > 1)} {', '.join(map(str, outlined))} may have text drawn as shapes, "
        "which cannot be read; index the original"
    )
    return Content(lines, left_out=left_out, warnings=[warning] if outlined else [])


def _outermost(rows: list[Row]) -> list[Row]:
    """Those at the two lowest and the two highest heights."""
    heights = sorted({round(row.y) for row in rows})
    return [row for row in rows if round(row.y) in heights[:2] + heights[-2:]]


def _without_running_heads(pages: list[list[Block]]) -> list[Block]:
    """They recur at a page's edge but for their numbers, or anywhere to the letter, as a watermark does."""

    def shape(row: Row) -> tuple[str, int]:
        return re.sub(r"\d+", "0", tidy(row.text)), round(row.y / 4)

    def is_running(row: Row, edges: list[Row]) -> bool:
        text = tidy(row.text)
        if _DASHED_NUMBER.fullmatch(text) or (
            edges and row.y - edges[0].y < 1 and _PAGE_NUMBER.fullmatch(text)
        ):
            return True
        at_edge = any(row is each for each in edges) and shapes[shape(row)] >= enough
        everywhere = len(pages) > 3 and places[row.text, round(row.y)] > 0.7 * len(pages)
        is_body = ARTICLE.match(text) or is_sentence(text)
        return (at_edge or everywhere) and not is_marked(text) and not is_body

    rows = [sorted((each for each in page if isinstance(each, Row)), key=lambda row: row.y) for page in pages]
    outermost = list(map(_outermost, rows))
    enough = 2 if len(pages) == 2 else max(3, len(pages) / 3)
    shapes = Counter(each for edges in outermost for each in set(map(shape, edges)))
    places = Counter(each for page in rows for each in {(row.text, round(row.y)) for row in page})
    return [
        block
        for page, edges in zip(pages, outermost, strict=True)
        for block in page
        if not (isinstance(block, Row) and is_running(block, edges))
    ]
