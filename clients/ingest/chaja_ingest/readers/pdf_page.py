"""One PDF page's words, placed in rows by their boxes, since PDFium's own line breaks go missing."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import pypdfium2 as pdfium
from pypdfium2 import raw

from chaja_ingest.readers.containers import from_units

ARTICLE = re.compile(r"제 ?\d+ ?[조장]|(?i:article) \d")
_WORD = re.compile(r"\S+")
_HANGUL_GAP = re.compile("(?<=[가-힣]) (?=[가-힣])")
_SCRIPT_GAP = re.compile("(?<=[가-힣]) (?=[0-9A-Za-z])|(?<=[0-9A-Za-z]) (?=[가-힣])")
_NO_GAP = "\u200b"
_VALUE = re.compile(r"[A-Z]?\d")
# In points: the thickest rule, and the smallest cell.
_RULE_WIDTH, _CELL = 3, 8
_FONT_NAME_BYTES = 128


@dataclass(slots=True)
class Row:
    text: str
    size: float
    left: float
    right: float
    middle: float
    bold: bool
    # It is a table's row, with ` | ` between its cells and a line break where one wraps.
    cells: bool = False


@dataclass(slots=True)
class _Word:
    text: str
    left: float
    right: float
    size: float
    middle: float
    bold: bool
    # In a ruled table, where the nearest rule to its left is, or 0.
    column: int | None


def page_rows(page: pdfium.PdfPage) -> list[Row]:
    rows: list[Row] = []
    for in_table, words in groupby(_words(page), key=lambda word: word.column is not None):
        run = list(words)
        rows += _table_rows(run) if in_table else _text_rows(run)
    return rows


def _words(page: pdfium.PdfPage) -> Iterator[_Word]:
    layer, rules = page.get_textpage(), _column_rules(page)
    text = _page_text(layer)
    font = ctypes.create_string_buffer(_FONT_NAME_BYTES)
    for word in _WORD.finditer(text):
        left = layer.get_charbox(word.start(), loose=True)[0]
        _, last_bottom, right, last_top = layer.get_charbox(word.end() - 1, loose=True)
        middle = (last_top + last_bottom) / 2
        beside = rules.get(round(middle))
        column = max((x for x in beside if x <= left + 1), default=0) if beside else None
        font.value = b""
        raw.FPDFText_GetFontInfo(layer.raw, word.start(), font, len(font), None)
        # PDFium writes a line's last hyphen as U+0002.
        letters = from_units(word[0]).replace("\x02", "-").replace(_NO_GAP, "")
        letters += " " * text.startswith(" ", word.end())
        yield _Word(letters, left, right, _size(layer, word.start()), middle, b"Bold" in font.value, column)


def _page_text(layer: pdfium.PdfTextPage) -> str:
    """Word sets digits a little apart from Hangul, and PDFium takes that for spaces: `제 1 조`."""
    text = "".join(chr(raw.FPDFText_GetUnicode(layer.raw, index)) for index in range(layer.count_chars()))

    def is_guessed(gap: re.Match[str]) -> bool:
        return bool(raw.FPDFText_IsGenerated(layer.raw, gap.start()))

    def closed(gap: re.Match[str]) -> str:
        before, after = gap.start() - 1, gap.end()
        width = layer.get_charbox(after, loose=True)[0] - layer.get_charbox(before, loose=True)[2]
        return _NO_GAP if is_guessed(gap) and 0 < width < _size(layer, after) / 2 else " "

    # Some programs write no spaces at all, and then every one is a guess.
    guessed = list(map(is_guessed, _HANGUL_GAP.finditer(text)))
    return _SCRIPT_GAP.sub(closed, text) if sum(guessed) * 4 < len(guessed) else text


def _size(layer: pdfium.PdfTextPage, index: int) -> float:
    """In points. A letter's box would differ from font to font, even within one heading."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(layer.raw, index, matrix)
    size = abs(float(raw.FPDFText_GetFontSize(layer.raw, index))) * math.hypot(matrix.c, matrix.d)
    _, bottom, _, top = layer.get_charbox(index, loose=True)
    return max(size, float(top - bottom) / 2)  # A font that is drawn in the file may have any scale.


def _column_rules(page: pdfium.PdfPage) -> dict[int, set[int]]:
    """At each height, the upright rules that part two cells: a level rule leaves their end on both sides."""
    uprights: set[tuple[int, int, int]] = set()
    levels: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = map(round, path.get_bounds())
        if min(right - left, top - bottom) <= _RULE_WIDTH or _is_stroked(path):
            # The tallest are frames, and rules between columns of text.
            if _CELL < top - bottom < 0.7 * page.get_height():
                uprights |= {(left, bottom, top), (right, bottom, top)}
            for y in (bottom, top):
                levels[y].add((left, right))
    rules: defaultdict[int, set[int]] = defaultdict(set)
    for x, bottom, top in uprights:
        ends = [y + offset for y in (bottom, top) for offset in range(-_RULE_WIDTH, _RULE_WIDTH + 1)]
        met = [
            (left, right)
            for y in ends
            for left, right in levels.get(y, ())
            if left - _RULE_WIDTH <= x <= right + _RULE_WIDTH
        ]
        if any(left < x - _CELL for left, _ in met) and any(right > x + _CELL for _, right in met):
            for y in range(bottom, top):
                rules[y].add(x)
    return rules


def _is_stroked(path: pdfium.PdfObject) -> bool:
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    return bool(raw.FPDFPath_GetDrawMode(path.raw, fill, stroke) and stroke.value)


def _same_line(middle: float, word: _Word) -> bool:
    return abs(middle - word.middle) < word.size * 0.6 + 1


def _text_rows(words: list[_Word]) -> list[Row]:
    rows: list[Row] = []
    for word in words:
        size = round(word.size * 2) / 2 if word.text[0].isalnum() else 0
        if not rows or not _same_line(rows[-1].middle, word):
            rows.append(Row(word.text, size, word.left, word.right, word.middle, word.bold))
            continue
        row = rows[-1]
        next_cell = word.left - row.right > 1.5 * word.size and not ARTICLE.match(row.text)
        row.text += f" | {word.text}" if next_cell else f" {word.text}"
        row.cells |= next_cell
        row.bold &= word.bold
        row.size = min(row.size or size, size or row.size)
        row.right, row.middle = word.right, word.middle
    return rows


def _table_rows(words: list[_Word]) -> Iterator[Row]:
    """A table is stored cell by cell, so a step to the left starts its next row."""
    rows: list[list[list[_Word]]] = [[[]]]
    for last, word in zip([words[0], *words], words, strict=False):
        step = (word.column or 0) - (last.column or 0)
        if step < -_RULE_WIDTH:
            rows.append([[]])
        elif step > _RULE_WIDTH:
            rows[-1].append([])
        rows[-1][-1].append(word)
    for cells in (part for row in rows for part in _unstacked(row)):
        first = cells[0][0]
        text = " | ".join("\n".join(line.text for line in _text_rows(cell)) for cell in cells)
        yield Row(text, 0, first.left, first.right, first.middle, bold=False, cells=True)


def _unstacked(cells: list[list[_Word]]) -> list[list[list[_Word]]]:
    """A last cell that stacks figures or codes holds several rows, with no rule between them."""
    values = cells[-1]
    stacked = len(_text_rows(values)) == len(values) > 1 and all(_VALUE.match(word.text) for word in values)
    if len(cells) < 2 or not stacked:
        return [cells]
    rows: list[list[list[_Word]]] = [[[] for _ in cells] for _ in values]
    for column, cell in enumerate(cells):
        for word in cell:
            above = sum(value.middle > word.middle - word.size / 2 for value in values)
            rows[max(above - 1, 0)][column].append(word)
    return [[cell for cell in row if cell] for row in rows if any(row)]
