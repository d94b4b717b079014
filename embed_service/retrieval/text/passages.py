"""Cuts a document into passages that are short enough to be about one thing."""

import re
from bisect import bisect_right
from typing import NamedTuple, Protocol

from service_kit.text import normalize

# One vector says less of a longer passage, and the model also reads it more slowly.
PASSAGE_TOKENS = 112
# A text up to this long, such as an FAQ's answer, is about one thing already.
WHOLE_TOKENS = 192
# A piece can tokenise a little differently once it is cut out and joined to the title.
SPARE_TOKENS = 4
# Where to cut, best first: after a paragraph, a table's row, a sentence, a line, a word.
BREAKS = [re.compile(pattern) for pattern in (r"\n\s", r"\|\n", r"[.!?。]\s|[다요][.!?]", r"\n", r"\s")]
FULL_WIDTH = re.compile("[\uff01-\uff5e]")


class Window(Protocol):
    @property
    def passage_budget(self) -> int: ...

    def token_ends(self, text: str) -> list[int]: ...


class Passage(NamedTuple):
    """`text` is what the model reads. `start` and `end` point into the document's text in NFC."""

    text: str
    start: int
    end: int


def readable(text: str) -> str:
    """Composes Hangul and narrows full-width letters, which not every tokenizer does.

    Offsets into the result are also offsets into the text's NFC form.
    """
    return FULL_WIDTH.sub(lambda wide: chr(ord(wide[0]) - 0xFEE0), normalize("NFC", text))


def titled(title: str, text: str) -> str:
    return f"{title}\n{text}".strip()


def split(title: str, text: str, window: Window) -> list[Passage]:
    """At least one passage. Each starts with the title, since a section's later parts rarely name it."""
    title, text = readable(title).strip(), readable(text)
    whole = titled(title, text)
    budget = min(window.passage_budget, WHOLE_TOKENS)
    # A token is at least one byte, so short text needs no tokenising.
    if len(whole.encode()) < budget:
        return [Passage(whole, 0, len(text))]

    title_ends, ends = window.token_ends(title) if title else [], window.token_ends(text)
    if len(title_ends) + len(ends) < budget:
        return [Passage(whole, 0, len(text))]

    budget = min(budget, PASSAGE_TOKENS)
    title_tokens = min(len(title_ends), budget // 4 if ends else budget - SPARE_TOKENS)
    title = title[: title_ends[title_tokens - 1]] if title_tokens else ""
    spans = _spans(text, ends, max(1, budget - title_tokens - SPARE_TOKENS))
    return [Passage(titled(title, text[start:end].strip()), start, end) for start, end in spans]


def _spans(text: str, ends: list[int], budget: int) -> list[tuple[int, int]]:
    spans = []
    start = used = 0
    while len(ends) - used > budget:
        # A very short last passage would match queries by accident, so the last two share what is left.
        most = min(budget, (len(ends) - used) * 2 // 3)
        end = max(start + 1, _last_break(text, ends[used + most // 2], ends[used + most - 1]))
        spans.append((start, end))
        start, used = end, max(used + 1, bisect_right(ends, end))
    return [*spans, (start, len(text))]


def _last_break(text: str, earliest: int, latest: int) -> int:
    for pattern in BREAKS:
        if found := list(pattern.finditer(text, earliest, latest)):
            return found[-1].end()
    return latest
