"""What the HWP and HWPX formats share."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from chaja_cli.readers.content import Line, table_lines
from chaja_cli.readers.marker import MARKER


class Type(NamedTuple):
    size: int = 0
    bold: bool = False


class Cell(NamedTuple):
    row: int
    column: int
    height: int
    lines: list[Line]


def grid_lines(cells: list[Cell]) -> list[Line]:
    rows: defaultdict[int, dict[int, list[Line]]] = defaultdict(dict)
    for cell in cells:
        for row in range(cell.row, cell.row + max(1, min(cell.height, len(cells)))):
            rows[row][cell.column] = cell.lines
    columns = sorted({cell.column for cell in cells})
    return table_lines([[rows[row].get(column, []) for column in columns] for row in sorted(rows)])


def margin_marks(lines: Iterable[Line]) -> list[Line]:
    """Headers and footers are not indexed, but a mark in one must be noticed."""
    return [Line(line.text, literal=True) for line in lines if MARKER.search(line.text)]
