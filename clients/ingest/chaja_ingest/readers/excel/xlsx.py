"""An XLSX workbook, in one pass over its XML.

openpyxl takes several times as long, and calamine does not say what is hidden or struck.
"""

import posixpath
from functools import lru_cache
from typing import IO, Any
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.escape import unescape

from chaja_ingest.content import Content, Sheet
from chaja_ingest.readers.containers import open_archive
from chaja_ingest.readers.excel.values import Style, fill

_Runs = list[tuple[str, bool | None]]
_TRUE = ("1", "true")
_PLAIN = Style()


def read(data: bytes) -> Content:
    archive = open_archive(data)
    path = next(target for kind, target in _relations(archive, "").values() if kind == "officeDocument")
    workbook, relations = fromstring(archive.read(path)), _relations(archive, path)
    parts = dict(relations.values())
    from_1904 = any(each.get("date1904") in _TRUE for each in workbook.iterfind("{*}workbookPr"))
    styles = _styles(fromstring(archive.read(parts["styles"])), from_1904) if "styles" in parts else {}
    strings = fromstring(archive.read(parts["sharedStrings"])) if "sharedStrings" in parts else Element("")
    reader, sheets = _Reader(styles, [_runs(each) for each in strings]), []
    for entry in workbook.iterfind("{*}sheets/{*}sheet"):
        key = next(value for name, value in entry.items() if name.endswith("}id"))
        kind, target = relations.get(key, ("", ""))
        if kind == "worksheet":
            sheet = Sheet(entry.get("name", ""), hidden=entry.get("state", "visible") != "visible")
            with archive.open(target) as part:
                sheets.append(reader.sheet(sheet, part))
    return Content(sheets=sheets)


def _relations(archive: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and the path of each part that this one refers to, by its id."""
    folder, name = posixpath.split(part)
    return {
        each.attrib["Id"]: (
            posixpath.basename(each.attrib["Type"]),
            posixpath.normpath(posixpath.join(folder, each.attrib["Target"])).lstrip("/"),
        )
        for each in fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    }


def _styles(root: Element, from_1904: bool) -> dict[str, Style]:
    formats = {each.get("numFmtId"): each.get("formatCode") for each in root.iterfind("{*}numFmts/{*}numFmt")}
    # Hancom's Cell wraps some entries in alternatives, of which the last is the standard one.
    fonts, cells = (
        [(each.findall(f".//{{*}}{entry}") or [each])[-1] for each in root.iterfind(f"{{*}}{group}/*")]
        for group, entry in (("fonts", "font"), ("cellXfs", "xf"))
    )
    struck = {str(index) for index, font in enumerate(fonts) if _is_struck(font)}
    return {
        str(index): Style.of(
            int(each.get("numFmtId", 0)),
            formats.get(each.get("numFmtId")),
            struck=each.get("fontId") in struck,
            from_1904=from_1904,
        )
        for index, each in enumerate(cells)
    }


def _is_struck(font: Element) -> bool:
    return any(each.get("val", "1") in _TRUE for each in font.iterfind("{*}strike"))


def _runs(string: Element) -> _Runs:
    runs: _Runs = []
    for part in string:
        if part.tag.endswith("}t"):
            text = part.text or ""
            runs.append((unescape(text) if "_x" in text else text, None))
        elif part.tag.endswith("}r"):
            font = part.find("{*}rPr")
            runs.append((unescape(part.findtext("{*}t", "")), None if font is None else _is_struck(font)))
    return runs


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return column_index_from_string(letters) - 1


class _Reader:
    def __init__(self, styles: dict[str, Style], strings: list[_Runs]) -> None:
        self._styles, self._strings = styles, strings

    def sheet(self, sheet: Sheet, part: IO[bytes]) -> Sheet:
        rows: dict[int, dict[int, Any]] = {}
        hidden, number = set(), 0
        for _, element in iterparse(part):
            if element.tag.endswith("}row"):
                number = int(element.get("r") or number + 1)
                rows[number] = self._cells(element)
                if element.get("hidden") in _TRUE or element.get("ht") == "0":
                    hidden.add(number)
                element.clear()
        root = element
        for each in root.iterfind("{*}cols/{*}col"):
            if each.get("hidden") in _TRUE or float(each.get("width", 1)) == 0:
                sheet.hidden_columns.update(
                    range(int(each.attrib["min"]) - 1, min(int(each.attrib["max"]), 1 << 14))
                )
        ranges = [range_boundaries(each.attrib["ref"]) for each in root.iterfind("{*}mergeCells/*")]
        merged = [(top, bottom, left - 1) for left, top, _, bottom in ranges if left and top and bottom]
        # A filter hides rows only for the moment.
        filtered = root.find("{*}autoFilter/{*}filterColumn") is not None
        return fill(sheet, rows, merged, set() if filtered else hidden)

    def _cells(self, row: Element) -> dict[int, Any]:
        values, column = {}, -1
        for cell in row:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            for part in cell:
                if (value := self._value(cell, part)) is not None:
                    values[column] = value
        return values

    def _value(self, cell: Element, part: Element) -> Any:
        style, kind = self._styles.get(cell.get("s", "0"), _PLAIN), cell.get("t", "n")
        if part.tag.endswith("}is"):
            return style.text(_runs(part))
        if not part.text or not part.tag.endswith("}v") or kind == "e":
            return None
        if kind == "n":
            return style.number(float(part.text))
        if kind == "b":
            return None if style.struck else part.text in _TRUE
        return style.text(self._strings[int(part.text)] if kind == "s" else [(unescape(part.text), None)])
