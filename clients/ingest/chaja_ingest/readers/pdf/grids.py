"""Ruled tables: rules that touch each other, and the cells between them."""

import itertools
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from chaja_ingest.readers.pdf.drawing import RULE_WIDTH, Rule

Place = tuple[int, int]

# In points. Nothing narrower is a cell.
_CELL = 6
# More than any table has: such a page is a chart or a map.
_MOST_RULES = 600


@dataclass(frozen=True, slots=True)
class Grid:
    # The edges of its columns and rows, both ascending.
    xs: list[float]
    ys: list[float]
    # For each (row from the top, column), the top left place of the merged cell that covers it.
    cells: dict[Place, Place]

    def place(self, x: float, y: float) -> Place | None:
        return self.cells.get((len(self.ys) - 1 - bisect(self.ys, y), bisect(self.xs, x) - 1))


def find_grids(levels: list[Rule], uprights: list[Rule]) -> list[Grid]:
    """The largest first."""
    levels, uprights = _joined(levels), _joined(uprights)
    if max(len(levels), len(uprights)) > _MOST_RULES:
        return []
    groups: list[tuple[set[Rule], set[Rule]]] = []
    for upright in uprights:
        met, standing = (
            {level for level in levels if _spans(level, upright.at) and _spans(upright, level.at)},
            {upright},
        )
        for group in [group for group in groups if group[0] & met]:
            groups.remove(group)
            met, standing = met | group[0], standing | group[1]
        if met:
            groups.append((met, standing))
    grids = [grid for group in groups if (grid := _grid(*group))]
    return sorted(grids, key=lambda grid: (grid.xs[0] - grid.xs[-1]) * (grid.ys[-1] - grid.ys[0]))


def _spans(rule: Rule, position: float) -> bool:
    return rule.start - RULE_WIDTH <= position <= rule.end + RULE_WIDTH


def _joined(rules: list[Rule]) -> list[Rule]:
    """A border is often drawn cell by cell, doubled or dotted."""
    joined: list[Rule] = []
    for at, start, end in sorted(_snapped(rules)):
        if joined and joined[-1].at == at and start <= joined[-1].end + RULE_WIDTH:
            joined[-1] = Rule(at, joined[-1].start, max(end, joined[-1].end))
        else:
            joined.append(Rule(at, start, end))
    return [rule for rule in joined if rule.end - rule.start > _CELL]


def _snapped(rules: list[Rule]) -> Iterator[tuple[float, float, float]]:
    at = float("-inf")
    for rule in sorted(rules):
        at = rule.at if rule.at - at > RULE_WIDTH else at
        yield at, rule.start, rule.end


def _edges(rules: Iterable[Rule], across: set[Rule]) -> list[float]:
    """A table may be open at its sides, where only the ends of the other rules show the edge."""
    edges = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in across), max(rule.end for rule in across)
    return [start] * (start < edges[0] - _CELL) + edges + [end] * (end > edges[-1] + _CELL)


def _grid(levels: set[Rule], uprights: set[Rule]) -> Grid | None:
    xs, ys = _edges(uprights, levels), _edges(levels, uprights)
    if len(xs) < 3 or len(ys) < 2:
        return None
    walls = {x: [rule for rule in uprights if rule.at == x] for x in xs}
    cells: dict[Place, Place] = {}
    for row, (top, bottom) in enumerate(zip(ys[::-1], ys[-2::-1], strict=False)):
        ceilings = [rule for rule in levels if rule.at == top]
        for column, (left, right) in enumerate(itertools.pairwise(xs)):
            if column and not any(rule.start < (top + bottom) / 2 < rule.end for rule in walls[left]):
                cells[row, column] = cells[row, column - 1]
            elif row and not any(rule.start < (left + right) / 2 < rule.end for rule in ceilings):
                cells[row, column] = cells[row - 1, column]
            else:
                cells[row, column] = row, column
    return Grid(xs, ys, cells)
