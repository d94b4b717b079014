"""A PowerPoint file's slides. Notes, comments, hidden slides and struck text stay behind."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from chaja_ingest.content import QUESTION_LABEL, Content, Line, could_be_heading, margin_marks, split_lines
from chaja_ingest.marks import is_marked
from chaja_ingest.readers.containers import open_archive
from chaja_ingest.tables import Cell, table_lines

Shape = Any

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_RUNS = [f"{_DRAWING}{name}" for name in ("r", "br", "fld")]
_MARGINS = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER, PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.SLIDE_NUMBER)
# In English Metric Units, a quarter of an inch: shapes whose tops are this close are read left to right.
_SAME_ROW = 228_600


def read(data: bytes) -> Content:
    open_archive(data)
    deck, content = Presentation(io.BytesIO(data)), Content()
    for number, slide in enumerate(deck.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            content.left_out.append(f"hidden slide {number}")
        else:
            content.lines += _slide(slide, deck.slide_width or 0, deck.slide_height or 0)
    return content


def _slide(slide: Any, width: int, height: int) -> list[Line]:
    def is_on_slide(shape: Shape) -> bool:
        left, top = shape.left or 0, shape.top or 0
        return -(shape.width or 0) <= left <= width and -(shape.height or 0) <= top <= height

    title = slide.shapes.title
    heading = list(_shapes([title])) if title is not None else []
    body = list(_shapes(shape for shape in slide.shapes if shape != title and is_on_slide(shape)))
    # Many decks have a text box where the title should be. Any other slide goes on from the one before.
    if not heading and len(body) > 1 and _stands_out(body[0], body[1]):
        heading, body = body[:1], body[1:]
    return [Line(" ".join(line.text for line in heading), level=2)] * bool(heading) + body


def _stands_out(line: Line, following: Line) -> bool:
    is_prominent = line.size > following.size or line.bold > following.bold
    is_title = could_be_heading(line.text) and not QUESTION_LABEL.match(line.text)
    return is_prominent and is_title and not line.literal


def _shapes(shapes: Iterable[Shape]) -> Iterator[Line]:
    for shape in sorted(shapes, key=lambda each: (round((each.top or 0) / _SAME_ROW), each.left or 0)):
        hidden = shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']")
        lines = list(_shape(shape))
        in_margin = shape.is_placeholder and shape.placeholder_format.type in _MARGINS
        yield from margin_marks(lines) if hidden or in_margin else lines


def _shape(shape: Shape) -> Iterable[Line]:
    if isinstance(shape, GroupShape):
        return _shapes(shape.shapes)
    if getattr(shape, "has_table", False):
        return _table(shape.element.find(f".//{_DRAWING}tbl"), shape.table.first_row)
    return _paragraphs(shape.element)


def _paragraphs(shape: Any) -> Iterator[Line]:
    """From the XML, since python-pptx does not say what is struck."""
    for paragraph in shape.iterfind(f".//{_DRAWING}p"):
        runs = [(run.findtext(f"{_DRAWING}t", "\n"), _font(run)) for run in paragraph.iterchildren(*_RUNS)]
        if not is_marked("".join(text for text, _ in runs)):
            runs = [(text, font) for text, font in runs if font.get("strike", "noStrike") == "noStrike"]
        fonts = [font for text, font in runs if text.strip()]
        yield from split_lines(
            "".join(text for text, _ in runs),
            bold=all(font.get("b") in ("1", "true") for font in fonts),
            size=min((int(font.get("sz", 0)) for font in fonts), default=0),
        )


def _font(run: Any) -> dict[str, str]:
    return {name: value for each in run.iterfind(f"{_DRAWING}rPr") for name, value in each.items()}


def _table(table: Any, has_header: bool) -> list[Line]:
    rows: list[list[Cell]] = []
    for tr in table.iterfind(f"{_DRAWING}tr"):
        row: list[Cell] = []
        for tc in tr.iterfind(f"{_DRAWING}tc"):
            if tc.get("hMerge") in ("1", "true") and row:
                row.append(row[-1])
            elif tc.get("vMerge") in ("1", "true") and rows:
                row.append(rows[-1][len(row)])
            else:
                row.append(
                    [
                        replace(each, bold=True) if has_header and not rows else each
                        for each in _paragraphs(tc)
                    ]
                )
        rows.append(row)
    return table_lines(rows)
