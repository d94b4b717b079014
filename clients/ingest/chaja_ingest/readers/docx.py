"""A Word file's body. Comments and deleted, struck or hidden text stay behind."""

import io
import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import nsmap, qn
from docx.oxml.parser import parse_xml

from chaja_ingest.content import Content, Line, margin_marks, split_lines
from chaja_ingest.marks import MARKER
from chaja_ingest.readers.containers import open_archive
from chaja_ingest.readers.numbering import BULLET, CIRCLED, LETTERS, ROMAN, SYLLABLES, Level, Numbering
from chaja_ingest.readers.sizes import levels_from_sizes
from chaja_ingest.tables import table_lines
from chaja_ingest.text import tidy

Element = Any

_CHARACTERS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_NOTES = {qn("w:footnoteReference"), qn("w:endnoteReference")}
# Fallback repeats a text box for older programs.
_SKIPPED = {
    qn("w:del"),
    qn("w:moveFrom"),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_UNREAD = ("w:rPr/w:vanish", "w:rPr/w:strike", "w:rPr/w:dstrike")
_NUMERALS = {
    "decimalEnclosedCircle": CIRCLED,
    "ganada": SYLLABLES,
    "lowerLetter": LETTERS,
    "upperLetter": LETTERS.upper(),
    "upperRoman": ROMAN,
}


def read(data: bytes) -> Content:
    open_archive(data)
    document = docx.Document(io.BytesIO(data))
    parts = [
        (relation.reltype.rpartition("/")[2], relation.target_part)
        for relation in document.part.rels.values()
        if not relation.is_external
    ]

    def roots(*kinds: str) -> list[Element]:
        return [parse_xml(part.blob) for kind, part in parts if kind in kinds]

    reader = _Reader(document.styles.element, roots("numbering"), roots("footnotes", "endnotes", "comments"))
    marks = margin_marks(line for root in roots("header", "footer") for line in reader.blocks(root))
    return Content(marks + levels_from_sizes(reader.blocks(document.element.body)))


def _value(element: Element, path: str) -> str | None:
    found = None if element is None else element.find(path, nsmap)
    return None if found is None else str(found.get(qn("w:val"), "1"))


def _letters(run: Element) -> str:
    return "".join(
        (part.text or "") if part.tag == qn("w:t") else _CHARACTERS.get(part.tag, "") for part in run
    )


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost elements of these names, through links, insertions and content controls."""
    tags = {qn(name) for name in names}
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _SKIPPED and len(child):
            yield from _within(child, *names)


def _level(level: Element) -> Level:
    form = _value(level, "w:numFmt") or ""
    pattern = BULLET if form == "bullet" else _value(level, "w:lvlText") or ""
    start = int(_value(level, "w:start") or 1)
    return Level(pattern, _NUMERALS.get(form, ""), start, restarts=_value(level, "w:lvlRestart") != "0")


class _Reader:
    def __init__(self, styles: Element, numbering: list[Element], notes: list[Element]) -> None:
        self._styles = {style.get(qn("w:styleId")): style for style in styles.iter(qn("w:style"))}
        normal = styles.xpath("w:style[@w:type='paragraph'][@w:default='1']/@w:styleId")
        self._normal = normal[0] if normal else None
        self._default_size = _value(styles, "w:docDefaults/w:rPrDefault/w:rPr/w:sz") or "20"
        self._notes = {
            (note.tag + "Reference", note.get(qn("w:id"))): note for root in notes for note in root
        }
        self._numberings = {
            each.get(qn("w:abstractNumId")): Numbering(list(map(_level, each.findall("w:lvl", nsmap))))
            for root in numbering
            for each in root.findall("w:abstractNum", nsmap)
        }
        self._lists = {
            each.get(qn("w:numId")): each for root in numbering for each in root.findall("w:num", nsmap)
        }
        self._begun: set[str | None] = set()

    def blocks(self, parent: Element) -> list[Line]:
        return [
            line
            for block in _within(parent, "w:p", "w:tbl")
            for line in (self._paragraph(block) if block.tag == qn("w:p") else self._table(block))
        ]

    def _table(self, table: Element) -> list[Line]:
        rows: list[list[list[Line]]] = []
        for tr in _within(table, "w:tr"):
            row: list[list[Line]] = []
            for tc in _within(tr, "w:tc"):
                merged = _value(tc, "w:tcPr/w:vMerge") not in (None, "restart")
                row.append(
                    rows[-1][len(row)] if merged and rows and len(row) < len(rows[-1]) else self.blocks(tc)
                )
                row += row[-1:] * (min(int(_value(tc, "w:tcPr/w:gridSpan") or 1), 63) - 1)
            rows.append(row)
        return table_lines(rows)

    def _style_chain(self, name: str | None) -> list[Element]:
        chain: list[Element] = []
        while name in self._styles and self._styles[name] not in chain:
            chain.append(self._styles[name])
            name = _value(chain[-1], "w:basedOn")
        return chain

    def _paragraph(self, paragraph: Element) -> list[Line]:
        styles = self._style_chain(_value(paragraph, "w:pPr/w:pStyle") or self._normal)
        style_name = (_value(styles[0], "w:name") or "").lower() if styles else ""
        if re.fullmatch(r"toc \d", style_name):
            return []
        text, bold, sizes, attached = "", True, [], []
        runs = {run: _letters(run) for run in _within(paragraph, "w:r")}
        # Hiding the mark must not publish the section. Marked text is never sent.
        marked = MARKER.search(tidy("".join(runs.values())))
        for run, letters in runs.items():
            layers = [run, *self._style_chain(_value(run, "w:rPr/w:rStyle")), *styles]
            if not marked and any(_is_on(layers, path) for path in _UNREAD):
                continue
            text += letters + self._mark_in_comment(run)
            if letters.strip():
                bold &= _is_on(layers, "w:rPr/w:b")
                sizes.append(
                    float((_inherited(layers, "w:rPr/w:sz") or self._default_size).removesuffix("pt"))
                )
            # Notes and text boxes stay with their paragraph, and so with its section.
            notes = [self._note(part) for part in run if part.tag in _NOTES]
            attached += [
                line for inner in (*notes, *_within(run, "w:txbxContent")) for line in self.blocks(inner)
            ]
        if not text.strip():
            return attached
        outline = int(_inherited([paragraph, *styles], "w:pPr/w:outlineLvl") or 9)
        # Level 1 is the title's, so that Heading 1 nests under it.
        level = 1 if style_name == "title" else outline + 2 if outline < 9 else 0
        text = self._number([paragraph, *styles]) + text.lstrip()
        return split_lines(text, level=level, bold=bold, size=min(sizes, default=0)) + attached

    def _note(self, reference: Element) -> Element:
        return self._notes.pop((reference.tag, reference.get(qn("w:id"))), ())

    def _mark_in_comment(self, run: Element) -> str:
        lines = (
            line for each in run.findall(qn("w:commentReference")) for line in self.blocks(self._note(each))
        )
        return "".join(f" {line.text}" for line in lines if MARKER.fullmatch(line.text))

    def _number(self, layers: list[Element]) -> str:
        list_id = _inherited(layers, "w:pPr/w:numPr/w:numId")
        depth = int(_inherited(layers, "w:pPr/w:numPr/w:ilvl") or 0)
        numbering = self._numberings.get(_value(self._lists.get(list_id), "w:abstractNumId"))
        if numbering is None:
            return ""
        restart = _value(self._lists[list_id], f"w:lvlOverride[@w:ilvl='{depth}']/w:startOverride")
        if restart and list_id not in self._begun:
            numbering.counts[depth] = int(restart) - 1
        self._begun.add(list_id)
        return numbering.next(depth)


def _inherited(layers: list[Element], path: str) -> str | None:
    return next((value for layer in layers if (value := _value(layer, path)) is not None), None)


def _is_on(layers: list[Element], path: str) -> bool:
    return _inherited(layers, path) in ("1", "true", "on")
