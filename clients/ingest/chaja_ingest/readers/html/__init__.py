"""Web pages, and Markdown once it is rendered."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from chaja_ingest.comments import UNCLOSED_COMMENT
from chaja_ingest.content import Content, Line, is_question, margin_marks
from chaja_ingest.errors import FileError
from chaja_ingest.readers.html.faq import mark_questions
from chaja_ingest.readers.html.lines import visible_lines
from chaja_ingest.readers.html.styles import apply_styles
from chaja_ingest.readers.html.tabs import open_tabs
from chaja_ingest.text import tidy

_BARE_PAGE_CHARS = 50
# One with headings makes sections of its own, and one inside a part of the page belongs to that part.
_FOOTER = (
    ":is(footer, #footer):not(:has(h1, h2, h3, h4, h5, h6, [question]))"
    ":not([hidden], :is([hidden], section, article, aside, blockquote, details, li, td) *)"
)


def html_lines(html: str, *, markdown: bool = False) -> list[Line]:
    return read_page(html, markdown=markdown).lines


def read_page(html: str, *, markdown: bool = False) -> Content:
    if html.rfind("<!--") > html.rfind("-->"):  # It would swallow the rest of the file unnoticed.
        raise FileError(UNCLOSED_COMMENT)
    page = LexborHTMLParser(html)
    apply_styles(page)
    open_tabs(page)
    mark_questions(page)
    marks = margin_marks(Line(tidy(node.text())) for node in page.css("head > title"))
    hidden = [node for node in page.css("body [hidden]") if node.text().strip()]
    lines = [] if markdown else _take_footer(page)
    lines += visible_lines(page.body, markdown) if page.body else []
    left_out = [f"elements that the page hides ({len(hidden)})"] if hidden else []
    return Content(marks + lines, left_out=left_out, warnings=list(_doubts(page, lines, hidden)))


def _take_footer(page: LexborHTMLParser) -> list[Line]:
    """It speaks of the whole page, so it goes before the first heading and not into the last answer."""
    footer = page.css_first(_FOOTER)
    if footer is None or page.css_first("[question]") is None:
        return []
    footer.attrs["hidden"] = ""
    return [Line(line.text, literal=True) for line in visible_lines(footer, markdown=False)]


def _doubts(page: LexborHTMLParser, lines: list[Line], hidden: list[LexborNode]) -> Iterator[str]:
    for node in hidden:
        if (questions := sum(map(is_question, map(tidy, node.text(separator="\n").splitlines())))) > 1:
            place = f"#{node.id}" if node.id else f"<{node.tag}>"
            yield f"{place} is hidden and holds {questions} questions, which were not read"
            break
    if page.css_first("script") and sum(len(line.text) for line in lines) < _BARE_PAGE_CHARS:
        yield "the page has almost no text; if a script fills it in, save it from a browser"
