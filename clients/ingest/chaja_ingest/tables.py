"""A document's table as lines, each of which can be searched and quoted on its own."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from chaja_ingest.content import ARTICLE_START, Line, could_be_heading, is_short
from chaja_ingest.text import tidy

# A merged cell is the same list in every place that it spans.
Cell = list[Line]

_LAYOUT_CELL_CHARS = 200
_NAME_CHARS = 30
_BANNER_NUMBER = re.compile(r"(?:\d{1,2}|[Ⅰ-Ⅻ])\.?|(?:붙임|별첨|별표|참고|서식) ?\d{0,2}|제 ?\d+ ?[장절조]")
# A table of two columns and no more rows than this reads well without its header.
_SHORT_TABLE = 5


def table_lines(rows: Sequence[Sequence[Cell]]) -> list[Line]:
    """One line a row, with its column's name before each value. A table that lays out the page is text."""
    cells = {id(cell): cell for row in rows for cell in row}.values()
    if all(_filled(row) <= 1 for row in rows) or any(map(_holds_sections, cells)):
        return [line for cell in cells for line in cell]
    rows = [row for row in rows if any(row)]
    if len(rows) == 1 and (banner := _banner(rows[0])):
        return [banner]
    start = next(index for index, row in enumerate(rows) if _filled(row) > 1)
    body = start + _header_height(rows[start:])
    names = _names(rows[start:body])
    return [_line(row, names if index >= body and _filled(row) > 1 else []) for index, row in enumerate(rows)]


def _banner(row: Sequence[Cell]) -> Line | None:
    """A heading that is drawn as a box with its number, and another with its words."""
    number, title, *rest = {id(cell): cell for cell in row if cell}.values()
    if rest or not _BANNER_NUMBER.fullmatch(_text(number)) or not could_be_heading(_text(title)):
        return None
    label = _text(number)
    return replace(title[0], text=f"{label}{'.' * (len(label) < 3 and label.isnumeric())} {_text(title)}")


def _filled(row: Sequence[Cell]) -> int:
    return len({id(cell) for cell in row if cell})


def _text(cell: Cell) -> str:
    return " ".join(line.text for line in cell)


def _holds_sections(cell: Cell) -> bool:
    if len(cell) < 2:
        return False
    long = sum(len(line.text) for line in cell) > _LAYOUT_CELL_CHARS
    return any(
        line.level or line.literal or line.question or (long and ARTICLE_START.match(line.text))
        for line in cell
    )


def _header_height(rows: Sequence[Sequence[Cell]]) -> int:
    """0 unless the first row names the columns: a wrong name beside a value would be worse than none."""
    first, width = rows[0], sum(map(bool, rows[0])) + (not rows[0][0])
    if len(rows) < 2 or (max(map(_filled, rows)) < 3 and len(rows) <= _SHORT_TABLE):
        return 0
    names = list(map(_text, first))
    if not all(is_short(name, _NAME_CHARS) for name in names):
        return 0
    is_bold = [all(line.bold for cell in row for line in cell) for row in rows[:3]]
    if not is_bold[0] or (all(is_bold[:3]) and len(rows) > 2):
        below = [{_shape(_text(row[at])) for row in rows[1:] if at < len(row)} for at in range(len(first))]
        is_data = any(
            _shape(name) in shapes and re.search(r"\d", name)
            for name, shapes in zip(names, below, strict=True)
        )
        # Names in the first column, as in a form, are bold or have an empty cell beside them.
        is_form = not all(first[1:]) or (not is_bold[0] and first[0] and first[0][0].bold)
        heads_figures = all("0" in shape[:3] or not shape for shape in below[-1])
        if is_data or is_form or (width < 3 and not heads_figures):
            return 0
    has_groups = _filled(first) < sum(map(bool, first))
    goes_down = any(upper is lower for upper, lower in zip(first, rows[1], strict=False))
    return 2 if has_groups and goes_down else 1


def _shape(text: str) -> str:
    return re.sub(r"\d[\d,.]*", "0", text)


def _names(header: Sequence[Sequence[Cell]]) -> list[str]:
    return [tidy(" ".join(dict.fromkeys(map(_text, column)))) for column in zip(*header, strict=False)]


def _line(row: Sequence[Cell], names: list[str]) -> Line:
    texts = []
    for _, span in groupby(range(len(row)), key=lambda column: id(row[column])):
        columns = list(span)
        text = _text(row[columns[0]])
        name = "/".join(dict.fromkeys(filter(None, names[columns[0] : columns[-1] + 1])))
        texts.append(f"{name}: {text}" if name and text and name != text else text)
        texts += [""] * (0 if names else len(columns) - 1)
    return Line(tidy(f"| {' | '.join(texts)} |"), literal=True)
