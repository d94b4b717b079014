"""Checks that what Claude quotes stands in the text it was sent."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from orchestrator.pipeline.evidence.excerpts import with_table_header
from orchestrator.pipeline.evidence.retriever import Section
from orchestrator.reply import Source
from orchestrator.text import clean, sentence_spans, squash

# A shorter quote, such as "니다.", stands in any text and supports nothing.
_SHORTEST_QUOTE = 5
_ELLIPSIS = re.compile(r"[\[(]?(?:\.{3}|…+)[\])]?|[\[(][중생후]략[\])]")


class Quote(BaseModel):
    id: str = ""
    quote: str


class Draft(BaseModel):
    self_harm: bool = False
    threat: bool = False
    kind: Annotated[str, StringConstraints(to_lower=True)] = "answer"
    quotes: list[Quote] = []
    partial: bool = False
    action: str = ""
    answer: str
    general_knowledge: str = ""

    @property
    def dangers(self) -> frozenset[str]:
        return frozenset(name for name in ("self_harm", "threat") if getattr(self, name) or name == self.kind)


def checked_sources(draft: Draft, sections: Sequence[Section]) -> list[Source] | None:
    """None if any quote is made up, since the answer may rest on that very one."""
    sources: dict[tuple[str, str], Source] = {}
    for quote in draft.quotes:
        named_first = sorted(sections, key=lambda section: section.id != quote.id)
        for piece in _pieces(quote.quote, sections):
            section = _holder(piece, named_first)
            if section is None:
                return None
            if words := _own_words(section, clean(piece)):
                words = with_table_header(section.text, words)
                sources[section.id, words] = Source(id=section.id, title=section.title, quote=words)
    return list(sources.values())


def _pieces(quote: str, sections: Sequence[Section]) -> Iterator[str]:
    """A quote may leave text out: at an ellipsis, or silently between sentences or after a title."""
    for part in _ELLIPSIS.split(quote):
        if _holder(part, sections):
            yield part
            continue
        for section in sections:
            part = part.removeprefix(f"{section.title}:")
        yield from (part[start:end] for start, end in sentence_spans(part))


def _holder(piece: str, sections: Sequence[Section]) -> Section | None:
    wanted = _compared(piece)
    return next((section for section in sections if wanted in section.squashed), None)


def _compared(piece: str) -> str:
    # A quote often closes a sentence that the section goes on with.
    return squash(piece).strip(".")


def _own_words(section: Section, piece: str) -> str:
    """The quote as the section's text has it. Empty for a scrap or a mere title, which support nothing."""
    wanted = _compared(piece)
    if len(wanted) < _SHORTEST_QUOTE and wanted != squash(section.text).strip("."):
        return ""
    if piece in section.text:
        return piece
    text = clean(section.text)
    letters = [(place, letter) for place, char in enumerate(text) for letter in squash(char)]
    squashed = "".join(letter for _, letter in letters)
    for part in (wanted, wanted.removeprefix(squash(section.title))):
        if part and (start := squashed.find(part)) >= 0:
            return text[letters[start][0] : letters[start + len(part) - 1][0] + 1]
    return ""
