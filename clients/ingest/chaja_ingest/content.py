"""What every reader returns: a document's lines, or a workbook's sheets."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from chaja_ingest.marks import is_marked
from chaja_ingest.text import tidy

ARTICLE_START = re.compile(r"제 ?\d+ ?조")
# How an entry of a table of contents ends.
PAGE_LEADER = re.compile(r"[.·…‥]{3} ?\d+ ?$")
HEADING_CHARS = 80
QUESTION_CHARS = 160
QUESTION_LABEL = re.compile(
    r"(?:[\[【(]?(?:Q|질문|문|Question)[ -]?\d{0,4} ?[.:)\]】] ?\S|Q\d{0,3} (?=[\[가-힣]))"
)
_ASKING = ("?", "？", "나요", "까요", "인가요", "한가요", "싶어요", "싶습니다", "궁금해요", "궁금합니다")


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    # The heading level that the file itself gives, from 1. Otherwise 0.
    level: int = 0
    bold: bool = False
    size: float = 0
    # A table row or code, where nothing is a heading.
    literal: bool = False
    # How many of HTML's sections and list items hold the heading.
    nesting: int = 0
    # A page's markup shows that it opens an answer.
    question: bool = False
    # For the section that the line is in.
    phrasings: tuple[str, ...] = ()


@dataclass(slots=True)
class Sheet:
    name: str = ""
    # Each row with its number in the file. The header is among them, unless `header` is set.
    rows: list[tuple[int, list[Any]]] = field(default_factory=list)
    header: list[str] | None = None
    hidden: bool = False
    hidden_columns: set[int] = field(default_factory=set)
    hidden_rows: int = 0
    # The numbers of the rows that follow an empty one.
    after_blank: set[int] = field(default_factory=set)
    # In CSV a row that is wider than the header has been split at the wrong place.
    delimited: bool = False


@dataclass(slots=True)
class Content:
    lines: list[Line] = field(default_factory=list)
    sheets: list[Sheet] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    # Places where the reader may have missed text.
    warnings: list[str] = field(default_factory=list)


def split_lines(text: str, *, level: int = 0, bold: bool = False, size: float = 0) -> list[Line]:
    """A heading's text after a line break is its body."""
    texts = [line for line in map(tidy, text.splitlines()) if line]
    return [Line(line, 0 if number else level, bold, size) for number, line in enumerate(texts)]


def margin_marks(lines: Iterable[Line]) -> list[Line]:
    """Page headers and titles are not indexed, but a mark in one speaks of the whole file."""
    return [Line(line.text, literal=True) for line in lines if is_marked(line.text)]


def is_sentence(text: str) -> bool:
    return text.endswith((".", ",", "니다", "한다", "된다", "있다", "없다", "세요", "어요", "해요"))


def is_question(text: str) -> bool:
    return len(text) <= QUESTION_CHARS and text.rstrip(".").endswith(_ASKING)


def is_short(text: str, limit: int = HEADING_CHARS) -> bool:
    return len(text) <= limit and not is_sentence(text)


def could_be_heading(text: str) -> bool:
    return is_short(text) and any(map(str.isalpha, text))
