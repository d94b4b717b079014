"""Plain text, Markdown and HTML files."""

import re

from markdown_it import MarkdownIt

from chaja_cli.errors import FileError
from chaja_cli.readers.containers import decode
from chaja_cli.readers.content import Content, split_lines, tidy
from chaja_cli.readers.html import html_lines, page_notes
from chaja_cli.readers.marker import MARKER

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n[\w-]+:.*?\n---[ \t]*\n", re.DOTALL)
_HEADING = re.compile(r"^(#{2,6}(?!#)|#(?=\s))[^\S\n]*", re.MULTILINE)
_HEADING_ANCHOR = re.compile(r"\{:? ?#[\w-]+ ?\}[ \t]*$", re.MULTILINE)
# Browsers swallow <환불 안내> and <이름>, which Korean writers use as brackets.
_TAG = re.compile(r"<(?=[a-zA-Z][^<>=\n]{0,80}[가-힣])(?![^<>\n]{0,80}=)")


def read_text(data: bytes) -> Content:
    text = decode(data)
    # People write Markdown headings in .txt files too.
    return _markdown(text) if re.search(r"^#{2,6} \S", text, re.MULTILINE) else Content(split_lines(text))


def read_html(data: bytes) -> Content:
    html = decode(data)
    marks, notes = page_notes(html)
    return Content(marks + html_lines(html), notes=notes)


def read_markdown(data: bytes) -> Content:
    return _markdown(decode(data))


def _markdown(text: str) -> Content:
    text = "\n".join(text.splitlines()) + "\n"
    if front := _FRONT_MATTER.match(text):
        if MARKER.search(tidy(front[0])):
            raise FileError("its front matter is marked internal; put the mark in a heading")
        text = text[front.end() :]
    text = _HEADING.sub(r"\1 ", _HEADING_ANCHOR.sub("", text))
    # As a link's text or label, the mark would lose its brackets.
    text = MARKER.sub(lambda mark: mark[0].replace("\\", "").replace("[", "&#91;"), text)
    parser = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"]).disable("code")
    if re.search(r"^##", text, re.MULTILINE):
        # Here `---` under a line is a rule. As a heading it would end an internal section early.
        parser.disable("lheading")
    return Content(html_lines(parser.render(_TAG.sub("&lt;", text)), markdown=True))
