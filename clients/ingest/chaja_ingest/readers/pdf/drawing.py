"""What PDFium finds on a page: letters and straight lines, each with its place."""

import ctypes
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

# In points, the thickest line that is still a rule.
RULE_WIDTH = 3
_FONT_NAME_BYTES = 128
# A letter that is drawn as its outline has at least this many segments, and is no larger in points.
_LETTER_SEGMENTS, _LETTER_SIZE = 10, 24

# Left, bottom, right and top.
_Box = tuple[float, float, float, float]


@dataclass(slots=True)
class Glyph:
    text: str
    left: float
    right: float
    # The baseline. It grows towards the top of the page.
    y: float
    size: float
    bold: bool
    # The text object that drew it.
    run: int
    # Where the letter before it starts, if PDFium sees a space between them that the file does not write.
    spaced_from: float | None = None
    struck: bool = False


@dataclass(frozen=True, slots=True, order=True)
class Rule:
    """A level rule lies at a height and runs left to right. An upright one runs bottom to top."""

    at: float
    start: float
    end: float


@dataclass(slots=True)
class Drawing:
    glyphs: list[Glyph] = field(default_factory=list)
    levels: list[Rule] = field(default_factory=list)
    uprights: list[Rule] = field(default_factory=list)


def drawings(page: pdfium.PdfPage) -> tuple[list[Drawing], int]:
    """One for each direction in which text runs, turned upright, and how many shapes look like letters.

    The main direction comes first, with the rules.
    """
    objects = (raw.FPDFPage_GetObject(page, index) for index in range(raw.FPDFPage_CountObjects(page)))
    paths = list(_paths(objects, pdfium.PdfMatrix()))
    by_angle = _glyphs(page.get_textpage(), page.get_bbox())
    angles = sorted(by_angle, key=lambda angle: -len(by_angle[angle]))
    found = [Drawing(by_angle[angle]) for angle in angles]
    for main in found[:1]:
        upright = pdfium.PdfMatrix().rotate(angles[0])
        lines = (line for path, outer in paths for line in _path_lines(path, _matrix(path, outer)))
        for line in (*lines, *_strike_annotations(page)):
            left, bottom, right, top = upright.on_rect(*line)
            if top - bottom <= RULE_WIDTH and right - left > top - bottom:
                main.levels.append(Rule((top + bottom) / 2, left, right))
            elif right - left <= RULE_WIDTH:
                main.uprights.append(Rule((left + right) / 2, bottom, top))
    return found, sum(_is_outlined_letter(*each) for each in paths)


def _glyphs(layer: pdfium.PdfTextPage, sheet: _Box) -> dict[int, list[Glyph]]:
    """Those on the sheet. A cropped page keeps the text that was cut off."""
    found: defaultdict[int, list[Glyph]] = defaultdict(list)
    handle, box, x, y = layer.raw, raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    run, size, bold, angle, cos, sin = None, 0.0, False, 0, 1.0, 0.0
    spaced_from = None
    for index in range(layer.count_chars()):
        # PDFium writes a line's last hyphen as U+0002.
        text = chr(raw.FPDFText_GetUnicode(handle, index)).replace("\x02", "-")
        if text.isspace() and raw.FPDFText_IsGenerated(handle, index):
            spaced_from = found[angle][-1].left if text == " " and found[angle] else None
            continue
        if "\udc00" <= text <= "\udfff" and found[angle]:
            found[angle][-1].text += text
            continue
        owner = raw.FPDFText_GetTextObject(handle, index)
        address = ctypes.addressof(owner.contents) if owner else 0
        if address != run:
            run, (size, bold, angle) = address, _type(layer, index)
            cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        if box.right < sheet[0] or box.top < sheet[1] or box.left > sheet[2] or box.bottom > sheet[3]:
            continue
        left, height = x.value * cos + y.value * sin, y.value * cos - x.value * sin
        right = max(box.left * cos, box.right * cos) + max(box.bottom * sin, box.top * sin)
        found[angle].append(Glyph(text, left, max(left, right), height, size, bold, address, spaced_from))
        spaced_from = None
    return {angle: glyphs for angle, glyphs in found.items() if glyphs}


def _type(layer: pdfium.PdfTextPage, index: int) -> tuple[float, bool, int]:
    """A letter's size in points, whether it is bold, and its direction in degrees."""
    matrix, font = raw.FS_MATRIX(), ctypes.create_string_buffer(_FONT_NAME_BYTES)
    raw.FPDFText_GetMatrix(layer.raw, index, matrix)
    raw.FPDFText_GetFontInfo(layer.raw, index, font, len(font), None)
    nominal = float(raw.FPDFText_GetFontSize(layer.raw, index))
    left, bottom, right, top = layer.get_charbox(index, loose=True)
    angle = round(math.degrees(math.atan2(matrix.b * nominal, matrix.a * nominal)) / 5) * 5 % 360
    # A font that is drawn in the file may have any scale.
    least = float(right - left if angle % 180 == 90 else top - bottom) / 2
    return max(abs(nominal) * math.hypot(matrix.c, matrix.d), least, 1), b"Bold" in font.value, angle


def _paths(objects: Iterator[Any], outer: pdfium.PdfMatrix) -> Iterator[tuple[Any, pdfium.PdfMatrix]]:
    """Each with the matrix of the forms that hold it."""
    for each in objects:
        kind = raw.FPDFPageObj_GetType(each)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield each, outer
        elif kind == raw.FPDF_PAGEOBJ_FORM:
            inner = (raw.FPDFFormObj_GetObject(each, at) for at in range(raw.FPDFFormObj_CountObjects(each)))
            yield from _paths(inner, _matrix(each, outer))


def _matrix(page_object: Any, outer: pdfium.PdfMatrix) -> pdfium.PdfMatrix:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(page_object, own)
    return pdfium.PdfMatrix.from_raw(own).multiply(outer)


def _is_outlined_letter(path: Any, outer: pdfium.PdfMatrix) -> bool:
    if raw.FPDFPath_CountSegments(path) < _LETTER_SEGMENTS:
        return False
    bounds = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(path, *bounds)
    left, bottom, right, top = outer.on_rect(*(each.value for each in bounds))
    return bool(RULE_WIDTH < max(right - left, top - bottom) <= _LETTER_SIZE)


def _path_lines(path: Any, matrix: pdfium.PdfMatrix) -> Iterator[_Box]:
    """Each side of a shape that is outlined, and the whole of one that is filled."""
    fill, stroke, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    shapes: list[list[tuple[float, float]]] = []
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO and not stroke.value:
            return  # A picture, or a letter drawn as its outline.
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if kind != raw.FPDF_SEGMENT_LINETO or not shapes:
            shapes.append([])
        shapes[-1].append(matrix.on_point(x.value, y.value))
    for shape in shapes:
        for points in itertools.pairwise(shape) if stroke.value else [shape] * bool(fill.value):
            xs, ys = zip(*points, strict=True)
            yield min(xs), min(ys), max(xs), max(ys)


def _strike_annotations(page: pdfium.PdfPage) -> Iterator[_Box]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, quad = raw.FPDFPage_GetAnnot(page, index), raw.FS_QUADPOINTSF()
        if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_STRIKEOUT:
            for number in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
                raw.FPDFAnnot_GetAttachmentPoints(annotation, number, quad)
                middle = (quad.y1 + quad.y2 + quad.y3 + quad.y4) / 4
                yield min(quad.x1, quad.x3), middle, max(quad.x2, quad.x4), middle
        raw.FPDFPage_CloseAnnot(annotation)
