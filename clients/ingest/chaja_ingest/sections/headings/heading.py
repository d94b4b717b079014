"""A heading, and how it ranks among the others."""

import re
from dataclasses import dataclass
from typing import Literal

from chaja_ingest.content import Line
from chaja_ingest.marks import MARKER, is_marked
from chaja_ingest.text import tidy

# Unranked headings are only bold or only short: nothing tells a section from a subsection.
Kind = Literal["styled", "part", "chapter", "clause", "article", "numbered", "symbol", "unranked", "question"]

# A higher rank lies deeper. These lie deeper than any heading level that a file can give.
_RANKS: dict[Kind, int] = {"part": 100, "chapter": 101, "clause": 102, "article": 103, "question": 110}
_INFORMAL_RANK = 104
# A question that nothing sets off is unranked, and lies as deep as any other question.
BARE_QUESTION_DEPTH = _RANKS["question"] - _INFORMAL_RANK
LEGAL = frozenset(("part", "chapter", "clause", "article"))
# The longest heading that has no style and no article number.
INFORMAL_CHARS = 45


@dataclass(frozen=True, slots=True)
class Heading:
    line: int
    title: str
    kind: Kind
    level: int = 0
    number: int = 0
    # The title's two halves: `제3조` and `약관의 효력`.
    ordinal: str = ""
    label: str = ""
    # Body text on the heading's own line.
    rest: str = ""
    marked: bool = False
    # It may be an item of a list instead, so it cannot end an internal section.
    doubtful: bool = False
    # Its line reads like a citation, so only its number can show that it is an article.
    cites: bool = False
    nesting: int = 0
    # Its depth among informal headings: 0 for `2.`, 1 for `2.1`.
    depth: int = 0

    @property
    def is_internal(self) -> bool:
        return self.marked or is_marked(self.title)

    @property
    def rank(self) -> int:
        return self.level or self.word_rank

    @property
    def word_rank(self) -> int:
        return _RANKS.get(self.kind, _INFORMAL_RANK) + self.depth


def unmarked(text: str) -> str:
    return tidy(MARKER.sub(" ", text)) if MARKER.search(text) else text


def plain_heading(index: int, line: Line, kind: Kind) -> Heading:
    text = unmarked(line.text)
    number = re.match(r"(?:\d+(?:[.-]\d+)*[.)]?|Q ?\d*[.:)]) ", text)
    ordinal, label = (number[0], text[number.end() :]) if number else ("", text)
    marked = bool(MARKER.search(line.text))
    return Heading(index, text or line.text, kind, line.level, ordinal=ordinal, label=label, marked=marked)
