"""Letters put in rows by where they stand. HWP, for one, stores a line's digits after its Hangul."""

import re
from bisect import bisect
from dataclasses import dataclass, field
from operator import attrgetter

from chaja_ingest.marks import is_marked
from chaja_ingest.readers.containers import from_units
from chaja_ingest.readers.pdf.drawing import Glyph, Rule

# In ems: the narrowest gap between words, on a page without spaces and on one with them.
_GAP, _GAP_AMONG_SPACES = 0.15, 0.3
# And between columns of text, and between the cells of a table that has no rules.
_COLUMN_GAP, _CELL_GAP = 0.8, 1.3
# Word sets digits and Latin letters a quarter of an em from Hangul, and more in justified text.
_SCRIPT_GAP = 0.4
_SCRIPT_CHANGE = re.compile("[가-힣][0-9A-Za-z]|[0-9A-Za-z][가-힣]")
# What stands apart at the start of a row, and is no table's cell.
_LEAD = re.compile(r"\W|\(?(?:\d{1,2}|\w)[.)]|[①-⑳]|제 ?\d+ ?[조장절].*|(?i:article) \d.*")


@dataclass(slots=True)
class Span:
    text: str
    left: float
    right: float


@dataclass(slots=True)
class Row:
    # Parted by wide gaps, as columns and cells are.
    spans: list[Span]
    y: float
    size: float
    bold: bool
    glyphs: list[Glyph] = field(default_factory=list)
    # It reaches the right edge of its column or cell, so its paragraph may go on in the next row.
    is_full: bool = False
    # Its column, from 0, in a table that lays out the page.
    column: int | None = None

    @property
    def text(self) -> str:
        return " ".join(span.text for span in self.spans)

    @property
    def cells(self) -> list[Span]:
        cells = self.spans[:1]
        for span in self.spans[1:]:
            is_lead = len(cells) == 1 and _LEAD.fullmatch(cells[0].text)
            if span.left - cells[-1].right >= _CELL_GAP * self.size and not is_lead:
                cells.append(span)
            else:
                cells[-1] = Span(f"{cells[-1].text} {span.text}", cells[-1].left, span.right)
        return cells

    @property
    def left(self) -> float:
        return self.spans[0].left

    @property
    def right(self) -> float:
        return self.spans[-1].right


def strike(glyphs: list[Glyph], levels: list[Rule]) -> list[Rule]:
    """Marks the letters that a rule runs through, and returns the other rules."""
    ordered = sorted(glyphs, key=attrgetter("y"))
    heights, largest = [each.y for each in ordered], max(each.size for each in glyphs)
    others = []
    for rule in levels:
        crossed = [
            each
            for each in ordered[bisect(heights, rule.at - 0.6 * largest) : bisect(heights, rule.at)]
            if 0.15 < (rule.at - each.y) / each.size < 0.55
            and rule.start < (each.left + each.right) / 2 < rule.end
        ]
        # A rule that goes on far beyond the letters is a border or an ornament.
        if (
            crossed
            and rule.end - rule.start
            < 1.5 * sum(each.right - each.left for each in crossed) + 2 * crossed[0].size
        ):
            for each in crossed:
                each.struck = True
        else:
            others.append(rule)
    return others


def find_rows(glyphs: list[Glyph], *, has_spaces: bool) -> list[Row]:
    """From the top down. `has_spaces` says whether the page writes its spaces, or only leaves gaps."""
    lines: list[list[Glyph]] = []
    y = size = 0.0
    for glyph in sorted(glyphs, key=attrgetter("y"), reverse=True):
        if not lines or y - glyph.y > 0.5 * max(size, glyph.size):
            lines.append([])
            y, size = glyph.y, glyph.size
        elif glyph.size > size:  # The row began with a superscript.
            y, size = glyph.y, glyph.size
        lines[-1].append(glyph)
    return [row for line in lines if (row := _row(sorted(line, key=attrgetter("left")), has_spaces))]


def _row(glyphs: list[Glyph], has_spaces: bool) -> Row | None:
    # Striking a mark must not publish its section.
    keeps_struck = any(each.struck for each in glyphs) and is_marked("".join(each.text for each in glyphs))
    spans: list[Span] = []
    last, space, sizes, bold = None, None, [], True
    for glyph in glyphs:
        if glyph.text.isspace():
            space = glyph
            continue
        if last and _is_overprint(last, glyph):
            continue
        gap = (glyph.left - last.right) / max(glyph.size, last.size) if last else _CELL_GAP
        if gap >= _COLUMN_GAP:
            spans.append(Span("", glyph.left, glyph.right))
        elif last and _are_words_apart(last, space, glyph, gap, has_spaces):
            spans[-1].text += " "
        if keeps_struck or not glyph.struck:
            spans[-1].text += glyph.text
            if glyph.text.isalnum():
                sizes.append(glyph.size)
                bold &= glyph.bold
        spans[-1].right = max(spans[-1].right, glyph.right)
        last, space = glyph, None
    spans = [Span(from_units(each.text), each.left, each.right) for each in spans if each.text.strip()]
    if not (last and spans):
        return None
    if space and space.left >= last.right - 0.3 * last.size:
        spans[-1].text += " "
    return Row(spans, last.y, round(min(sizes, default=last.size) * 2) / 2, bold and bool(sizes), glyphs)


def _are_words_apart(first: Glyph, space: Glyph | None, second: Glyph, gap: float, has_spaces: bool) -> bool:
    # A space that only keeps room for a letter drawn later lies under that letter.
    if space and (gap > 0.08 or first.run == space.run == second.run):
        return True
    if gap <= 0.08 and second.spaced_from is None:
        return False
    if has_spaces and _SCRIPT_CHANGE.fullmatch(first.text + second.text):
        return gap > (_SCRIPT_GAP if first.text.isascii() else _GAP_AMONG_SPACES)
    return second.spaced_from == first.left or gap > (_GAP_AMONG_SPACES if has_spaces else _GAP)


def _is_overprint(first: Glyph, second: Glyph) -> bool:
    """Bold is often faked by drawing the letter again, a hair to the side."""
    is_close = second.left - first.left < 0.4 * (first.right - first.left)
    return first.text == second.text and first.run != second.run and is_close
