"""What every reader returns: a document's lines, or a workbook's sheets."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from chaja_ingest.marks import is_marked
from chaja_ingest.text import tidy

ARTICLE_START = re.compile(r"제 ?\d+ ?조")
_LAYOUT_CELL_CHARS = 200
HEADING_CHARS = 80


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    # The heading level that the file itself gives, from 1. Otherwise 0.
    level: int = 0
    bold: bool = False
    size: float = 0
    # A table row or code, where nothing is a heading.
    literal: bool = False
    # How many of HTML's sections and list items hold the heading.
    nesting: int = 0
    # For the section that the line is in.
    phrasings: tuple[str, ...] = ()


@dataclass(slots=True)
class Sheet:
    name: str = ""
    # Each row with its number in the file. The header is among them, unless `header` is set.
    rows: list[tuple[int, list[Any]]] = field(default_factory=list)
    header: list[str] | None = None
    hidden: bool = False
    hidden_columns: set[int] = field(default_factory=set)
    hidden_rows: int = 0
    # In CSV a row that is wider than the header has been split at the wrong place.
    delimited: bool = False


@dataclass(slots=True)
class Content:
    lines: list[Line] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def split_lines(text: str, *, level: int = 0, bold: bool = False, size: float = 0) -> list[Line]:
    """A heading's text after a line break is its body."""
    texts = [line for line in map(tidy, text.splitlines()) if line]
    return [Line(line, 0 if number else level, bold, size) for number, line in enumerate(texts)]


def margin_marks(lines: Iterable[Line]) -> list[Line]:
    """Page headers and titles are not indexed, but a mark in one speaks of the whole file."""
    return [Line(line.text, literal=True) for line in lines if is_marked(line.text)]


def table_lines(rows: Sequence[Sequence[list[Line]]]) -> list[Line]:
    """One line a row. A table that only lays out the page is read as ordinary text."""
    cells = [cell for row in rows for cell in row]
    if all(sum(map(bool, row)) <= 1 for row in rows) or any(map(_holds_sections, cells)):
        # A merged cell is the same list in each row that it spans.
        return [line for cell in {id(cell): cell for cell in cells}.values() for line in cell]
    texts = [[" ".join(line.text for line in cell) for cell in row] for row in rows if any(row)]
    return [Line(tidy(f"| {' | '.join(row)} |"), literal=True) for row in texts]


def _holds_sections(cell: list[Line]) -> bool:
    if len(cell) < 2:
        return False
    long = sum(len(line.text) for line in cell) > _LAYOUT_CELL_CHARS
    return any(line.level or line.literal or (long and ARTICLE_START.match(line.text)) for line in cell)


def levels_from_sizes(lines: Iterable[Line]) -> list[Line]:
    """Where a file has no heading styles, short lines in type larger than the body's are its headings."""
    lines = list(lines)
    characters: Counter[float] = Counter()
    for line in lines:
        if line.size:
            characters[line.size] += len(line.text)
    if not characters or sum(bool(line.level) for line in lines) > 1:
        return lines
    body = characters.most_common(1)[0][0]
    sizes = sorted((size for size in characters if size >= body * 1.12), reverse=True)
    levels = {size: level for level, size in enumerate(sizes, 2)}
    return [
        replace(line, level=levels[line.size])
        if line.size in levels and not line.level and could_be_heading(line.text)
        else line
        for line in lines
    ]


def is_sentence(text: str) -> bool:
    return text.endswith((".", ",", "니다", "한다", "된다", "있다", "없다", "세요", "어요", "해요"))


def is_short(text: str, limit: int = HEADING_CHARS) -> bool:
    return len(text) <= limit and not is_sentence(text)


def could_be_heading(text: str) -> bool:
    return is_short(text) and any(map(str.isalpha, text))
