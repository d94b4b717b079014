"""The body of an HWP or HWPX file. Memos, hidden comments and deleted or struck text stay behind."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from xml.etree.ElementTree import Element, fromstring

from hwpx.errors import Hwp5Error
from hwpx.hwp5.package import convert

from chaja_ingest.content import (
    ARTICLE_START,
    Content,
    Line,
    could_be_heading,
    margin_marks,
    split_lines,
)
from chaja_ingest.errors import FileError
from chaja_ingest.marks import is_marked
from chaja_ingest.readers.containers import open_archive
from chaja_ingest.readers.numbering import BULLET, CIRCLED, LETTERS, ROMAN, SYLLABLES, Level, Numbering
from chaja_ingest.readers.sizes import levels_from_sizes
from chaja_ingest.tables import table_lines

# A memo's text sits in the field that anchors it. `default` repeats a `case` for older programs.
_SKIPPED = {"fieldBegin", "memogroup", "hiddenComment", "default"}
_CHARACTERS = {"lineBreak": "\n", "tab": " ", "nbSpace": " ", "fwSpace": " ", "hyphen": "-"}
_NUMERALS = {
    "CIRCLED_DIGIT": CIRCLED,
    "HANGUL_SYLLABLE": SYLLABLES,
    "LATIN_SMALL": LETTERS,
    "LATIN_CAPITAL": LETTERS.upper(),
    "ROMAN_CAPITAL": ROMAN,
}
_MAX_SPAN = 256
_ENCRYPTED = "the file is encrypted (a password or 배포용 문서); save an ordinary copy"


def read(data: bytes) -> Content:
    # Either format may carry the other's file name.
    parts = _hwpx_parts(data) if data.startswith(b"PK") else _hwp_parts(data)
    count = sum(bool(re.fullmatch(r"Contents/section\d+\.xml", name)) for name in parts)
    sections = (fromstring(parts[f"Contents/section{number}.xml"]) for number in range(count))
    reader = _Reader(fromstring(parts["Contents/header.xml"]))
    return Content(_with_levels(list(reader.lines(sections))))


def _hwpx_parts(data: bytes) -> dict[str, bytes]:
    archive = open_archive(data)
    parts = {name: archive.read(name) for name in archive.namelist() if name.endswith(".xml")}
    if b"encryption-data" in parts.get("META-INF/manifest.xml", b""):
        raise FileError(_ENCRYPTED)
    return parts


def _hwp_parts(data: bytes) -> dict[str, bytes]:
    if data.startswith(b"HWP Document File V3"):
        raise FileError("the file is in the HWP 3 format; save it again as HWP or HWPX")
    try:
        return convert(data).files
    except Hwp5Error as error:
        if error.code in ("hwp5-password", "hwp5-distribution", "hwp5-drm"):
            raise FileError(_ENCRYPTED) from error
        raise


def _with_levels(lines: list[Line]) -> list[Line]:
    """Outline paragraphs (개요) serve as list items too, so only one that heads other text is a heading."""
    has_articles = any(ARTICLE_START.match(line.text) for line in lines)

    def is_heading(line: Line, following: Line) -> bool:
        heads_text = not following.level or following.level > line.level
        return heads_text and not has_articles and could_be_heading(line.text)

    return levels_from_sizes(
        replace(line, level=0) if line.level and not is_heading(line, following) else line
        for line, following in zip(lines, lines[1:] + lines[-1:], strict=True)
    )


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _integer(cell: Element, child: str, attribute: str, default: int) -> int:
    found = cell.find(f"{{*}}{child}")
    return default if found is None else int(found.get(attribute, default))


def _ornament(element: Element) -> str:
    """Ruby (덧말) follows its text in brackets. Overlapped letters (글자 겹침) are read as typed."""
    if _name(element) == "dutmal":
        text, ruby = (element.findtext(f"{{*}}{part}", "") for part in ("mainText", "subText"))
        return f"{text}({ruby})" if ruby else text
    return element.get("composeText", "")


def _level(head: Element) -> Level:
    return Level(head.text or "", _NUMERALS.get(head.get("numFormat", ""), ""), int(head.get("start", 1)))


class _Reader:
    def __init__(self, header: Element) -> None:
        self._types = {
            each.get("id"): (int(each.get("height", 0)), each.find("{*}bold") is not None)
            for each in header.iterfind(".//{*}charPr")
        }
        # Older programs write a 3D shape where they mean none.
        self._struck = {
            each.get("id")
            for each in header.iterfind(".//{*}charPr")
            for line in each.iterfind("{*}strikeout")
            if not re.search("NONE|3D", line.get("shape", "NONE"))
        }
        self._heads = {
            each.get("id"): head.attrib
            for each in header.iterfind(".//{*}paraPr")
            for head in each.findall(".//{*}heading")[:1]
        }
        self._numberings = {
            each.get("id"): Numbering(list(map(_level, each.iterfind("{*}paraHead"))))
            for each in header.iterfind(".//{*}numbering")
        }
        self._outline: str | None = None
        self._deleting = False

    def lines(self, elements: Iterable[Element]) -> Iterator[Line]:
        for element in elements:
            name = _name(element)
            if name == "p":
                yield from self._paragraph(element)
            if name == "tbl":
                yield from self._table(element)
            elif name in ("header", "footer"):
                yield from margin_marks(self.lines(element))
            elif name not in _SKIPPED:
                yield from self.lines(element)

    def _paragraph(self, paragraph: Element) -> list[Line]:
        for section in paragraph.iterfind("{*}run/{*}secPr"):
            self._outline = section.get("outlineShapeIDRef")
        runs = [
            ("".join(chain.from_iterable(map(self._letters, run))), run.get("charPrIDRef"))
            for run in paragraph.iterfind("{*}run")
        ]
        if not is_marked("".join(text for text, _ in runs)):
            runs = [(text, shape) for text, shape in runs if shape not in self._struck]
        types = [self._types.get(shape, (0, False)) for text, shape in runs if text.strip()]
        if not types:
            return []
        head = self._heads.get(paragraph.get("paraPrIDRef"), {})
        return split_lines(
            self._number(head) + "".join(text for text, _ in runs).lstrip(),
            level=int(head.get("level", 0)) + 1 if head.get("type") == "OUTLINE" else 0,
            bold=all(bold for _, bold in types),
            size=min(size for size, _ in types),
        )

    def _number(self, head: dict[str, str]) -> str:
        kind = head.get("type", "")
        numbering = self._numberings.get({"OUTLINE": self._outline, "NUMBER": head.get("idRef")}.get(kind))
        return numbering.next(int(head.get("level", 0))) if numbering else f"{BULLET} " * (kind == "BULLET")

    def _letters(self, text: Element) -> Iterator[str]:
        if _name(text) != "t":
            yield "" if self._deleting else _ornament(text)
            return
        yield "" if self._deleting else text.text or ""
        for part in text:
            if _name(part) in ("deleteBegin", "deleteEnd"):
                self._deleting = _name(part) == "deleteBegin"
            if not self._deleting:
                yield _CHARACTERS.get(_name(part), "") + (part.tail or "")

    def _table(self, table: Element) -> list[Line]:
        grid: defaultdict[int, dict[int, list[Line]]] = defaultdict(dict)
        rows, starts = table.findall("{*}tr"), set()
        for number, tr in enumerate(rows):
            for place, tc in enumerate(tr.iterfind("{*}tc")):
                lines = [replace(line, level=0) for line in self.lines(tc)]
                top = _integer(tc, "cellAddr", "rowAddr", number)
                height = min(_integer(tc, "cellSpan", "rowSpan", 1), len(rows))
                left = _integer(tc, "cellAddr", "colAddr", place)
                width = min(_integer(tc, "cellSpan", "colSpan", 1), _MAX_SPAN)
                starts.add(left)
                for row in range(top, top + max(height, 1)):
                    grid[row] |= dict.fromkeys(range(left, left + max(width, 1)), lines)
        columns = sorted(starts)
        cells = [[grid[row].get(column, []) for column in columns] for row in sorted(grid)]
        return [*self.lines(table.iterfind("{*}caption")), *table_lines(cells)]
