"""Plain text, Markdown and HTML files."""

import re

from markdown_it import MarkdownIt

from chaja_ingest.content import ARTICLE_START, Content, Line, could_be_heading
from chaja_ingest.errors import FileError
from chaja_ingest.marks import MARKER, is_marked
from chaja_ingest.readers import delimited
from chaja_ingest.readers.containers import decode
from chaja_ingest.readers.html import read_page
from chaja_ingest.text import composed, tidy

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n[\w-]+ ?[:=].*?\n\1[ \t]*\n", re.DOTALL)
_HEADING = re.compile(r"^(#{2,6}(?!#)|#(?=\s))[^\S\n]*", re.MULTILINE)
_ATTRIBUTES = re.compile(r"\{(?: ?#[\w-]+ ?|: ?[#.\w][^{}\n\[]{0,200})\}[ \t]*$", re.MULTILINE)
# Browsers swallow <환불 안내> and <이름>, which Korean writers use as brackets.
_TAG = re.compile(r"<(?=[a-zA-Z][^<>=\n]{0,80}[가-힣]|(?i:internal)\b)(?![^<>\n]{0,80}=)")
_LINK_COMMENT = re.compile(r"^\[[^\]\n]{1,20}\]: (?:#|<>) .*", re.MULTILINE)
_FOOTNOTE = re.compile(r"^\[\^([^\]\s]+)\]:(.*(?:\n+(?:  |\t).*)*)", re.MULTILINE)
_INDENTED_HASH = re.compile(r"^((?: {4}|\t)[ \t]*)#", re.MULTILINE)
_DASHES = re.compile(r"^(?= {0,3}-+[ \t]*$)", re.MULTILINE)
# As emphasis, the size 120*60*75 would become one number.
_TIMES = re.compile(r"(?<=[0-9A-Za-z])\*(?=\d)")
_RULE = re.compile(r"([-=─━═])\1{2,}")


def read_text(data: bytes) -> Content:
    text = decode(data)
    if _is_sheet(text):
        return delimited.read(data)
    # People write Markdown headings in .txt files too.
    return _markdown(text) if re.search(r"^#{2,6} \S", text, re.MULTILINE) else Content(_plain(text))


def _is_sheet(text: str) -> bool:
    """Excel saves tab-separated text as .txt: a row of names, then rows of the same width."""
    names = text.partition("\n")[0].strip().split("\t")
    if len(names) < 2 or not all(0 < len(name) <= 30 and not ARTICLE_START.match(name) for name in names):
        return False
    return delimited.regularity(text, "\t") == (1, len(names))


def _plain(text: str) -> list[Line]:
    """A short line that stands alone above a rule is a heading."""
    rows = ["", *map(tidy, text.splitlines()), ""]
    lines = []
    for above, row, below in zip(rows, rows[1:], rows[2:], strict=False):
        if row and not _RULE.fullmatch(row):
            underlined = _RULE.fullmatch(below) and not above and could_be_heading(row)
            lines.append(Line(row, level=(1 if below[0] in "=═" else 2) if underlined else 0))
    return lines


def read_html(data: bytes) -> Content:
    return read_page(decode(data))


def read_markdown(data: bytes) -> Content:
    return _markdown(decode(data))


def _markdown(text: str) -> Content:
    text = composed("\n".join(text.splitlines())) + "\n"
    if front := _FRONT_MATTER.match(text):
        if is_marked(front[0]):
            raise FileError("its front matter is marked internal; put the mark in a heading")
        text = text[front.end() :]
    text = _HEADING.sub(r"\1 ", _ATTRIBUTES.sub("", _LINK_COMMENT.sub("", text)))
    # On one line, a footnote can follow an internal section that cites it.
    text = _FOOTNOTE.sub(lambda note: f"\n\\[^{note[1]}\\]: {tidy(note[2])}\n", text)
    # As headings, a rule under a line or a comment in indented code would end an internal section early.
    if re.search(r"^## ", text, re.MULTILINE):
        text = _DASHES.sub("\n", text)
    if _HEADING.search(text):
        text = _INDENTED_HASH.sub(r"\1&#35;", text)
    text = _TIMES.sub("&#42;", text)
    # As a link's text or label, the mark would lose its brackets.
    text = MARKER.sub(lambda mark: mark[0].replace("\\", "").replace("[", "&#91;"), text)
    parser = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"]).disable("code")
    return read_page(parser.render(_TAG.sub("&lt;", text)), markdown=True)
