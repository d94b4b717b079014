"""A page's rows and tables, in the order in which a person reads them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from chaja_ingest.content import PAGE_LEADER, is_sentence
from chaja_ingest.readers.pdf.drawing import Drawing, Glyph
from chaja_ingest.readers.pdf.grids import Grid, Place, find_grids
from chaja_ingest.readers.pdf.rows import Row, find_rows, strike
from chaja_ingest.readers.pdf.tables import Block, Table, by_items, unstacked, with_unruled_tables

ARTICLE_TITLE = re.compile(r"제 ?\d+ ?조(?:의 ?\d+)? ?[(\[【]|Article \d")
_UNIT = re.compile(rf"{ARTICLE_TITLE.pattern}|제 ?\d+ ?[장절] ")
# A cell with more rows than this is a column of the page.
_CELL_ROWS = 14
_LONG_ROW = 25
# In points. Within this of a gutter, some rows of the second column start at one edge.
_INDENT = 30


def page_blocks(drawing: Drawing) -> list[Block]:
    glyphs = drawing.glyphs
    grids = find_grids(strike(glyphs, drawing.levels), drawing.uprights)
    layout = _Layout(has_spaces=sum(each.text == " " for each in glyphs) * 20 > len(glyphs))
    return layout.region(glyphs, grids)


class _Layout:
    def __init__(self, *, has_spaces: bool) -> None:
        self._has_spaces = has_spaces

    def region(self, glyphs: list[Glyph], grids: list[Grid], edge: float | None = None) -> list[Block]:
        tables = []
        while grids:
            table, glyphs, grids = self._table(grids[0], glyphs, grids[1:])
            tables.append(table)
        blocks = self._columns(glyphs, tables, edge)
        return [
            each
            for block in blocks
            for each in (block.flow if isinstance(block, Table) and not block.rows else [block])
        ]

    def _columns(self, glyphs: list[Glyph], tables: list[Table], edge: float | None) -> list[Block]:
        blocks: list[Block] = [*find_rows(glyphs, has_spaces=self._has_spaces), *tables]
        blocks.sort(key=lambda each: -each.y)
        _mark_full([each for each in blocks if isinstance(each, Row)], edge)
        if (gutter := _gutter(blocks)) is None:
            return list(with_unruled_tables(blocks)) if edge is None else blocks
        ordered: list[Block] = []
        for run, in_columns in _runs(blocks, gutter):
            if not in_columns:
                ordered += with_unruled_tables(run)
                continue
            letters = [glyph for row in run if isinstance(row, Row) for glyph in row.glyphs]
            for is_left in (True, False):
                side = [each for each in run if isinstance(each, Table) and (each.left < gutter) == is_left]
                ordered += self._columns(
                    [each for each in letters if (each.left < gutter) == is_left], side, None
                )
        return ordered

    def _table(
        self, grid: Grid, glyphs: list[Glyph], grids: list[Grid]
    ) -> tuple[Table, list[Glyph], list[Grid]]:
        """The table, and the letters and grids that lie outside it."""
        letters: defaultdict[Place | None, list[Glyph]] = defaultdict(list)
        inner: defaultdict[Place | None, list[Grid]] = defaultdict(list)
        for each in glyphs:
            letters[grid.place((each.left + each.right) / 2, each.y + each.size / 3)].append(each)
        for other in grids:
            inner[grid.place(other.xs[1], other.ys[-1] - 1)].append(other)
        edges = {owner: grid.xs[column + 1] for (_, column), owner in grid.cells.items()}
        cells = {place: self.region(letters[place], inner[place], edge) for place, edge in edges.items()}
        table = Table([], grid.ys[-1], grid.xs[0], grid.xs[-1])
        texts = {place: [each for each in cell if isinstance(each, Row)] for place, cell in cells.items()}
        ruled = [[texts[grid.cells[place]] for place in row] for _, row in groupby(grid.cells, itemgetter(0))]
        lists = list(map(by_items, ruled))
        holds_tables = any(len(texts[place]) < len(cell) for place, cell in cells.items())
        if holds_tables or (any(map(_is_page_column, texts.values())) and not any(lists)):
            rows = [[cells[place] for place in row] for _, row in groupby(cells, itemgetter(0))]
            table.flow = [block for row in rows for block in _with_side_notes(row)]
        else:
            table.rows = [
                each for row, items in zip(ruled, lists, strict=True) for each in items or unstacked(row)
            ]
        return table, letters[None], inner[None]


def _is_page_column(rows: list[Row]) -> bool:
    characters = sum(len(row.text) for row in rows)
    has_article = len(rows) > 3 and characters > 100 and any(ARTICLE_TITLE.match(row.text) for row in rows)
    return has_article or (len(rows) > _CELL_ROWS and characters > 300)


def _with_side_notes(cells: list[list[Block]]) -> list[Block]:
    """Notes beside a column of articles follow the article that they stand beside."""
    starts, *others = (
        [each.y + each.size for each in cell if isinstance(each, Row) and ARTICLE_TITLE.match(each.text)]
        for cell in cells
    )
    for column, cell in enumerate(cells):
        for block in cell:
            block.column = column
    blocks = [block for cell in cells for block in cell]
    if sum(map(len, others)) * 2 < len(starts):
        blocks.sort(key=lambda block: sum(start > block.y for start in starts))
    return blocks


def with_notes_last(blocks: list[Block]) -> Iterator[Block]:
    """An article that goes on over the page is read to its end before the notes beside it."""
    starts = [each for each in blocks if isinstance(each, Row) and ARTICLE_TITLE.match(each.text)]
    starts = [each for each in starts if not PAGE_LEADER.search(each.text)]
    has_notes = sum(bool(each.column) for each in starts) * 5 < sum(each.column == 0 for each in starts)
    notes: list[Block] = []
    for block in blocks:
        if has_notes and block.column:
            notes.append(block)
            continue
        if block.column is None or (isinstance(block, Row) and _UNIT.match(block.text)):
            yield from notes
            notes = []
        yield block
    yield from notes


def _mark_full(rows: list[Row], edge: float | None) -> None:
    """A row is full if the next one's first word would not have fitted on it."""
    margin = edge or max((row.right for row in rows), default=0)
    for row, following in zip(rows, [*rows[1:], None], strict=False):
        word = 0.0
        if following:
            first = following.spans[0]
            word = (first.right - first.left) * len(first.text.split()[0]) / len(first.text)
        is_long = edge is not None or len(row.text) > _LONG_ROW * 0.8
        row.is_full = is_long and row.right + max(2.5 * row.size, word + row.size) > margin


def _extents(block: Block) -> list[tuple[float, float]]:
    return [(each.left, each.right) for each in (block.spans if isinstance(block, Row) else [block])]


def _gutter(blocks: list[Block]) -> float | None:
    """Where two columns of running text part, if they do."""
    extents = [extent for block in blocks for extent in _extents(block)]
    if len(extents) < 4:
        return None
    left, right = min(extents)[0], max(end for _, end in extents)
    starts = {int(start) - 1 for start, _ in extents if 0.25 < (start - left) / (right - left + 1) < 0.8}
    scores = {x: sum(len(run) for run, in_columns in _runs(blocks, x) if in_columns) for x in sorted(starts)}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else None


def _runs(blocks: list[Block], gutter: float) -> Iterator[tuple[list[Block], bool]]:
    """The blocks between those that cross the gutter, and whether they are two columns."""
    for crosses, group in groupby(blocks, lambda block: any(a < gutter < b for a, b in _extents(block))):
        run = list(group)
        spans = [] if crosses else [span for row in run if isinstance(row, Row) for span in row.spans]
        sides = [
            [each.text.strip() for each in spans if (each.left < gutter) == left] for left in (True, False)
        ]
        edges = [round(each.left) for each in spans if gutter < each.left < gutter + _INDENT]
        yield run, len(spans) > 5 and len(set(edges)) < len(edges) and all(map(_is_prose, sides))


def _is_prose(texts: list[str]) -> bool:
    """An unruled table has a gutter too, but labels, figures or questions on one side of it."""
    if len(texts) < 2 or sum(text.endswith("?") for text in texts) * 2 > len(texts):
        return False
    has_sentences = any(is_sentence(text) or ARTICLE_TITLE.match(text) for text in texts)
    return sum(map(len, texts)) / len(texts) >= (9 if has_sentences else _LONG_ROW)
