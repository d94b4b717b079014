"""An HWPX file's body. Memos, hidden comments and deleted text stay behind."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from xml.etree.ElementTree import Element, fromstring

from chaja_cli.errors import FileError
from chaja_cli.readers.containers import open_archive
from chaja_cli.readers.content import Content, Line, margin_marks
from chaja_cli.readers.hangul import Cell, Type, grid_lines, paragraph_lines, with_levels

# A memo's text sits in the field that anchors it. `default` repeats a `case` for older programs.
_SKIPPED = {"fieldBegin", "memogroup", "hiddenComment", "default"}
_CHARACTERS = {"lineBreak": "\n", "tab": " ", "nbSpace": " ", "fwSpace": " ", "hyphen": "-"}


def read(data: bytes) -> Content:
    archive = open_archive(data)
    names = archive.namelist()
    if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise FileError("the file is encrypted (a password or 배포용 문서); save an ordinary copy")
    reader = _Reader(fromstring(archive.read("Contents/header.xml")))
    count = sum(bool(re.fullmatch(r"Contents/section\d+\.xml", name)) for name in names)
    sections = [fromstring(archive.read(f"Contents/section{number}.xml")) for number in range(count)]
    return Content(with_levels(list(reader.lines(sections))))


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _integer(cell: Element, child: str, attribute: str, default: int) -> int:
    found = cell.find(f"{{*}}{child}")
    return default if found is None else int(found.get(attribute, default))


class _Reader:
    def __init__(self, header: Element) -> None:
        self._types = {
            each.get("id"): Type(int(each.get("height", 0)), each.find("{*}bold") is not None)
            for each in header.iterfind(".//{*}charPr")
        }
        self._levels = {
            each.get("id"): int(outline.get("level", 0)) + 1
            for each in header.iterfind(".//{*}paraPr")
            for outline in each.iterfind(".//{*}heading[@type='OUTLINE']")
        }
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
        runs = [
            ("".join(chain.from_iterable(map(self._letters, run.iterfind("{*}t")))), run.get("charPrIDRef"))
            for run in paragraph.iterfind("{*}run")
        ]
        used = [self._types.get(shape, Type()) for text, shape in runs if text.strip()]
        level = self._levels.get(paragraph.get("paraPrIDRef"), 0)
        return paragraph_lines("".join(text for text, _ in runs), used, level)

    def _letters(self, text: Element) -> Iterator[str]:
        yield "" if self._deleting else text.text or ""
        for part in text:
            if _name(part) in ("deleteBegin", "deleteEnd"):
                self._deleting = _name(part) == "deleteBegin"
            if not self._deleting:
                yield _CHARACTERS.get(_name(part), "") + (part.tail or "")

    def _table(self, table: Element) -> list[Line]:
        cells = [
            Cell(
                _integer(tc, "cellAddr", "rowAddr", row),
                _integer(tc, "cellAddr", "colAddr", column),
                _integer(tc, "cellSpan", "rowSpan", 1),
                list(self.lines(tc)),
            )
            for row, tr in enumerate(table.iterfind("{*}tr"))
            for column, tc in enumerate(tr.iterfind("{*}tc"))
        ]
        return [*self.lines(table.iterfind("{*}caption")), *grid_lines(cells)]
