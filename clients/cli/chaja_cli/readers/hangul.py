"""What the HWP and HWPX formats share."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from chaja_cli.readers.content import (
    ARTICLE_START,
    Line,
    could_be_heading,
    levels_from_sizes,
    split_lines,
    table_lines,
)


class Type(NamedTuple):
    size: int = 0
    bold: bool = False


class Cell(NamedTuple):
    row: int
    column: int
    height: int
    lines: list[Line]


def paragraph_lines(text: str, types: list[Type], level: int) -> list[Line]:
    used = types or [Type()]
    return split_lines(
        text, level=level, bold=all(each.bold for each in used), size=min(each.size for each in used)
    )


def grid_lines(cells: list[Cell]) -> list[Line]:
    rows: defaultdict[int, dict[int, list[Line]]] = defaultdict(dict)
    for cell in cells:
        lines = [replace(line, level=0) for line in cell.lines]
        for row in range(cell.row, cell.row + max(1, min(cell.height, len(cells)))):
            rows[row][cell.column] = lines
    columns = sorted({cell.column for cell in cells})
    return table_lines([[rows[row].get(column, []) for column in columns] for row in sorted(rows)])


def with_levels(lines: list[Line]) -> list[Line]:
    """Outline paragraphs (개요) serve as list items too, so only one that heads other text is a heading."""
    has_articles = any(ARTICLE_START.match(line.text) for line in lines)

    def is_heading(line: Line, following: Line) -> bool:
        heads_text = not following.level or following.level > line.level
        return heads_text and not has_articles and could_be_heading(line.text)

    return levels_from_sizes(
        replace(line, level=0) if line.level and not is_heading(line, following) else line
        for line, following in zip(lines, lines[1:] + lines[-1:], strict=True)
    )
