"""The visible text of HTML, line by line."""

import re
from dataclasses import replace

from selectolax.lexbor import LexborNode

from chaja_ingest.content import Line, split_lines
from chaja_ingest.marks import MARKER, is_marked
from chaja_ingest.phrasings import comment_phrasings
from chaja_ingest.tables import table_lines
from chaja_ingest.text import tidy

_UNSEEN = {"head", "script", "style", "template", "noscript", "svg", "iframe", "select", "nav"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BOLD = {"b", "strong", "dt", "summary"}
_CONTAINERS = {"section", "article", "aside", "details", "blockquote", "li"}
_PREFORMATTED = {"pre", "textarea"}
_BLOCKS = {*_HEADINGS, *_PREFORMATTED} | set(
    "address article aside blockquote button caption center dd details div dl dt fieldset figcaption figure "  # noqa: SIM905
    "footer form header hr legend li main ol p section summary td th ul".split()
)
_KEEPS_BREAKS = re.compile(r"white-space\s*:\s*pre", re.IGNORECASE)
# A style sheet may keep the line breaks of pasted terms, so the one before an article stays.
_SOURCE_BREAK = re.compile(r"\n(?![ \t]*제 ?\d+ ?조)")
_MAX_SPAN = 1000


def visible_lines(node: LexborNode, markdown: bool) -> list[Line]:
    page = _Page(markdown)
    page.children(node, bold=False, breaks=False)
    page.end_line()
    return page.lines


class _Page:
    def __init__(self, markdown: bool) -> None:
        self.lines: list[Line] = []
        self._markdown = markdown
        self._pieces: list[str] = []
        self._bullet = ""
        self._all_bold = True

    def end_line(self) -> None:
        text = "".join(self._pieces)
        if tidy(text):
            self.lines += split_lines(self._bullet + text.lstrip(), bold=self._all_bold)
            self._bullet = ""
        self._pieces, self._all_bold = [], True

    def children(self, parent: LexborNode, bold: bool, breaks: bool) -> None:
        number = _integer(parent, "start")
        for node in parent.iter(include_text=True):
            if node.is_text_node:
                text = _unescaped(node.text_content or "") if self._markdown else node.text_content or ""
                # Markdown lines that follow a tag are passed through raw, and keep their breaks.
                self._pieces.append(text if breaks or self._markdown else _SOURCE_BREAK.sub(" ", text))
                self._all_bold &= bold or not MARKER.sub("", text).strip()
            elif node.is_comment_node:
                self._comment(node.comment_content or "")
            elif _is_hidden(node):
                self._hidden(node)
            elif _is_struck(node) and not is_marked(node.text()):
                continue
            elif node.tag == "li":
                self.end_line()
                self._bullet = f"{number}. " if parent.tag == "ol" else "- "
                number += 1
                self._element(node, bold, breaks)
                self._bullet = ""
            else:
                self._element(node, bold, breaks)

    def _comment(self, text: str) -> None:
        self._mark(text)
        if phrasings := comment_phrasings(_unescaped(text)):
            self.end_line()
            self.lines[-1:] = [
                replace(last, phrasings=last.phrasings + phrasings) for last in self.lines[-1:]
            ]

    def _hidden(self, node: LexborNode) -> None:
        """Hiding the mark must not publish the section."""
        if not node.is_element_node:
            return
        marked = [heading for heading in node.css(", ".join(_HEADINGS)) if is_marked(heading.text())]
        for heading in marked:
            self._element(heading, bold=False, breaks=False)
        if not marked:
            self._mark(node.text())

    def _mark(self, unseen: str) -> None:
        if MARKER.fullmatch(mark := _unescaped(tidy(unseen))):
            self._pieces.append(f" {mark} ")

    def _element(self, node: LexborNode, bold: bool, breaks: bool) -> None:
        tag = node.tag or ""
        asks = "question" in node.attributes and not node.css_matches(", ".join(_HEADINGS))
        if tag in _BLOCKS or tag in ("br", "table") or asks:
            self.end_line()
        if tag in _HEADINGS or asks:
            if parts := visible_lines(node, self._markdown):
                title, level = " ".join(line.text for line in parts), _HEADINGS.get(tag, 0)
                nesting, phrasings = _nesting(node), parts[-1].phrasings
                self.lines.append(Line(title, level, nesting=nesting, question=asks, phrasings=phrasings))
            self._bullet = ""
        elif tag == "img":
            self._mark(node.attributes.get("alt") or "")
        elif tag == "table" and not node.css_matches("tr[question]"):
            self.lines += self._table(node)
        elif tag == "blockquote" and self._markdown:
            self.lines += [replace(line, level=0) for line in visible_lines(node, markdown=True)]
        elif tag == "pre" and self._markdown:
            self.lines += [replace(line, literal=True) for line in split_lines(_unescaped(node.text()))]
        else:
            breaks |= tag in _PREFORMATTED or bool(_KEEPS_BREAKS.search(node.attributes.get("style") or ""))
            self.children(node, bold or tag in _BOLD, breaks)
            address = node.attributes.get("href") or ""
            if tag == "a" and self._markdown and "://" in address and address != node.text():
                self._pieces.append(f" ({address})")
        if tag in _BLOCKS:
            self.end_line()

    def _table(self, table: LexborNode) -> list[Line]:
        parts = [part for part in table.iter() if not _is_hidden(part)]
        captions = [
            line for part in parts if part.tag == "caption" for line in visible_lines(part, self._markdown)
        ]
        rows: list[list[list[Line]]] = []
        spanning: dict[int, tuple[int, list[Line]]] = {}
        for tr in (tr for part in parts for tr in part.iter() if tr.tag == "tr" and not _is_hidden(tr)):
            above = {column: cell for column, (last, cell) in spanning.items() if last >= len(rows)}
            row: list[list[Line]] = []
            for td in (td for td in tr.iter() if td.tag in ("td", "th") and not _is_hidden(td)):
                while len(row) in above:
                    row.append(above.pop(len(row)))
                cell = [
                    replace(line, bold=line.bold or td.tag == "th")
                    for line in visible_lines(td, self._markdown)
                ]
                for _ in range(min(max(_integer(td, "colspan"), 1), _MAX_SPAN)):
                    spanning[len(row)] = (len(rows) + _integer(td, "rowspan") - 1, cell)
                    row.append(cell)
            rows.append(row + [above[column] for column in sorted(above)])
        return captions + table_lines(rows)


def _unescaped(text: str) -> str:
    """The Markdown reader escapes marks and some signs, and in code those escapes stay as typed."""
    return text.replace("&#91;", "[").replace("&#35;", "#").replace("&#42;", "*")


def _is_hidden(node: LexborNode) -> bool:
    return node.tag in _UNSEEN or not node.is_element_node or "hidden" in node.attributes


def _is_struck(node: LexborNode) -> bool:
    return node.tag in ("s", "del", "strike") or "struck" in node.attributes


def _nesting(node: LexborNode) -> int:
    return (node.tag in _CONTAINERS) + (_nesting(node.parent) if node.parent else 0)


def _integer(node: LexborNode, attribute: str) -> int:
    value = node.attributes.get(attribute) or ""
    return int(value) if value.isdecimal() else 1
