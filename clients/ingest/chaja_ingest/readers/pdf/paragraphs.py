"""Rows joined again into the paragraphs and cells that were wrapped to make them."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from chaja_ingest.content import PAGE_LEADER, Line
from chaja_ingest.readers.pdf.rows import Row
from chaja_ingest.readers.pdf.tables import Block, Cell, Table
from chaja_ingest.tables import table_lines
from chaja_ingest.text import tidy

ARTICLE = re.compile(r"제 ?\d+ ?[조장]|(?i:article) \d")
_TITLED_ARTICLE = re.compile(r"제 ?\d+ ?조(?:의 ?\d+)? ?(?:[(\[【][^)\]】]+[)\]】] ?(?:$|①|<)|<? ?삭 ?제)")
# PDFium drops a letter that overlaps its neighbour and has the same code in another font, as HWP's 조 can.
_LOST_UNIT = re.compile(r"^(제\d+) (?=\([가-힣])")
_WRAP = re.compile(r"(?<!\S)(\S+)\n(?=(\S+))")
_NEW_ITEM = re.compile(r"[①-⑳❶-❿■□▣◆◇●○▶※☞◈•∙·*【\[-]|\(?(?:\d{1,2}|[가나라마바사])[.)] (?!\d+[.>])|Q\d*[.:]")


def paragraphs(blocks: list[Block]) -> Iterator[Line]:
    joiner = _Joiner(blocks)
    for is_table, run in groupby(blocks, lambda block: isinstance(block, Table)):
        group = list(run)
        if is_table:
            for rows in _whole_tables([each for each in group if isinstance(each, Table)]):
                cells = {id(cell): joiner.cell(cell) for row in rows for cell in row}
                yield from table_lines([[cells[id(cell)] for cell in row] for row in rows])
        else:
            yield from map(joiner.line, _wrapped([each for each in group if isinstance(each, Row)]))


def _whole_tables(parts: list[Table]) -> Iterator[list[list[Cell]]]:
    """A table goes on at the top of the next page, with or without its header."""

    def texts(row: list[Cell]) -> list[str]:
        return [each.text for cell in row for each in cell]

    rows = list(parts[0].rows)
    for before, part in pairwise(parts):
        if part.y >= before.y - 1 and len(part.rows[0]) == len(rows[-1]):
            rows += part.rows[texts(part.rows[0]) == texts(rows[0]) :]
        else:
            yield rows
            rows = list(part.rows)
    yield rows


def _wrapped(rows: list[Row]) -> Iterator[list[Row]]:
    paragraph = rows[:1]
    for above, row in pairwise(rows):
        goes_on = (
            above.is_full
            and bool(above.column) == bool(row.column)
            and not _may_end(above.text.rstrip())
            and abs(row.size - above.size) <= 1
        )
        if (
            not goes_on
            or _TITLED_ARTICLE.match(row.text)
            or _NEW_ITEM.match(row.text)
            or _is_heading(row.text)
        ):
            yield paragraph
            paragraph = []
        paragraph.append(row)
    yield paragraph


def _is_heading(text: str) -> bool:
    return bool(ARTICLE.match(text)) and len(text) < 40 and text.rstrip().endswith((")", "]", "】"))


def _may_end(text: str) -> bool:
    return bool(PAGE_LEADER.search(text)) or text.endswith((".", "?", "!", ")", "]", "】", ">", "니다"))


class _Joiner:
    """Korean also wraps inside words. Where rows keep no last space, the file's other words tell which."""

    def __init__(self, blocks: list[Block]) -> None:
        rows = [block for block in blocks if isinstance(block, Row)]
        rows += [
            row
            for each in blocks
            if isinstance(each, Table)
            for cells in each.rows
            for cell in cells
            for row in cell
        ]
        wrapped = [row.text for row in rows if row.is_full and not _may_end(row.text.rstrip())]
        self._keeps_spaces = sum(text.endswith(" ") for text in wrapped) * 5 > len(wrapped)
        self._known = {word for row in rows for word in row.text.split()[1:-1]}

    def cell(self, rows: list[Row]) -> list[Line]:
        return [self.line(rows)] if rows else []

    def line(self, rows: list[Row]) -> Line:
        text = "".join(row.text + ("\n" if row.is_full else " ") for row in rows)
        text = _LOST_UNIT.sub(r"\1조", text)
        return Line(tidy(_WRAP.sub(self._gap, text)), size=rows[0].size, bold=all(row.bold for row in rows))

    def _gap(self, wrap: re.Match[str]) -> str:
        end, start = wrap[1], wrap[2]
        is_fragment = any(len(part) == 1 and part not in self._known for part in (end, start))
        hangul = all("가" <= letter <= "힣" for letter in (end[-1], start[0]))
        inside_word = hangul and (self._keeps_spaces or is_fragment or end + start in self._known)
        return end if inside_word else f"{end} "
