"""Tables on a page, and those that only the alignment of their text shows."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from chaja_ingest.readers.pdf.rows import Row

# A merged cell is the same list in every place that it spans.
Cell = list[Row]

# In ems. Rows that lie farther apart are not one table.
_ROW_PITCH = 4
_ITEM = re.compile(r"[①-⑳]|\(?(?:\d{1,2}|[가나다라마바사아자차카타파하])[.)] ")
_FEWEST_ITEMS, _VALUE_CHARS = 4, 15
_VALUE = re.compile(r"[A-Z]?\d\S* ?")


@dataclass(slots=True)
class Table:
    rows: list[list[Cell]]
    y: float
    left: float
    right: float
    column: int | None = None
    # In place of rows, what a table holds that only lays out the page.
    flow: list["Block"] = field(default_factory=list)


Block = Row | Table


def with_unruled_tables(blocks: list[Block]) -> Iterator[Block]:
    run: list[Row] = []
    for block in blocks:
        if run and run[-1].y - block.y > _ROW_PITCH * run[-1].size:
            yield from _aligned(run)
            run = []
        if isinstance(block, Row) and (len(block.cells) > 1 or _is_wrapped_cell(block, run)):
            run.append(block)
        else:
            yield from (*_aligned(run), block)
            run = []
    yield from _aligned(run)


def _is_wrapped_cell(row: Row, above: list[Row]) -> bool:
    if not above or above[-1].y - row.y > 2 * row.size:
        return False
    return any(abs(span.left - row.left) < 1 for span in above[0].cells[1:])


def _aligned(rows: list[Row]) -> list[Block]:
    """The columns are what is left between the gaps that run through every row."""
    lefts, right = list[float](), float("-inf")
    for span in sorted((span for row in rows for span in row.cells), key=lambda span: span.left):
        lefts += [span.left] * (span.left > right)
        right = max(right, span.right)
    if len(rows) < 2 or len(lefts) < 2:
        return list(rows)
    table: list[list[Cell]] = []
    for row in rows:
        if len(row.cells) > 1:
            table.append([[] for _ in lefts])
        for span in row.cells:
            table[-1][bisect(lefts, span.left) - 1].append(replace(row, spans=[span]))
    return [Table(table, rows[0].y, lefts[0], right)]


def by_items(cells: list[Cell]) -> list[list[Cell]]:
    """The rows of a table that rules only its columns: a list, with short values beside its items."""
    tops = [-row.y - row.size / 2 for row in cells[0] if _ITEM.match(row.text)]
    values = cells[-1]
    if min(len(tops), len(values)) < _FEWEST_ITEMS or any(len(each.text) > _VALUE_CHARS for each in values):
        return []
    rows: list[list[Cell]] = [[[] for _ in cells] for _ in range(len(tops) + 1)]
    for column, cell in enumerate(cells):
        for row in cell:
            rows[bisect(tops, -row.y)][column].append(row)
    # Values that wrap, or stand together, speak of the whole list.
    return (
        [row for row in rows if any(row)]
        if all(len(row[-1]) < 2 for row in rows) and _are_apart(values)
        else []
    )


def _are_apart(rows: list[Row]) -> bool:
    return any(above.y - row.y > 2 * row.size for above, row in pairwise(rows))


def unstacked(cells: list[Cell]) -> list[list[Cell]]:
    """A last cell that stacks figures or codes holds several rows, with no rule between them."""
    values = cells[-1]
    is_stack = len(values) > 1 and all(_VALUE.fullmatch(each.text) for each in values)
    if not is_stack or all(len(cell) < len(values) or cell is values for cell in cells):
        return [cells]
    rows: list[list[Cell]] = [[[] if len(cell) >= len(values) else cell for cell in cells] for _ in values]
    for column, cell in enumerate(cells):
        for row in cell if len(cell) >= len(values) else []:
            above = sum(value.y > row.y - row.size / 2 for value in values)
            rows[max(above - 1, 0)][column].append(row)
    return rows
