"""Small text functions that several steps share."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff]")
# What a faithful copy of a text may lose: spacing, Markdown marks and the style of quotation marks.
_LAYOUT = re.compile(r"[\s*_`#|>\"'“”‘’「」『』\u200b\ufeff]+")
# A sentence ends at a line's end, or at a stop that follows a letter or bracket: "1. " and "3.5" go on.
_SENTENCE_END = re.compile(r"\n|(?<=[^\d\s][.!?。])\s|(?<=[다요][.!?])(?=[\w※])")
_LONG_RUN = re.compile(r"(\W{64})")


def _normalised(form: Literal["NFC", "NFKC"], text: str) -> str:
    """In pieces, because an endless run of accents takes quadratic time."""
    return "".join([unicodedata.normalize(form, piece) for piece in _LONG_RUN.split(text)])


def clean(text: str) -> str:
    return _normalised("NFC", _CONTROLS.sub("", text)).strip()


def squash(text: str) -> str:
    """The form in which quotes and phrases are compared."""
    return _LAYOUT.sub("", _normalised("NFKC", text)).casefold()


def mentions(text: str, phrases: Iterable[str]) -> bool:
    squashed = squash(text)
    return any(squash(phrase) in squashed for phrase in phrases)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    cuts = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]
    return [(start, end) for start, end in pairwise(cuts) if squash(text[start:end])]


def estimate_tokens(text: str) -> int:
    """A rule of thumb for budgets: 3.5 ASCII characters or one other character to a token."""
    plain = len(text.encode("ascii", "ignore"))
    return round(plain / 3.5) + len(text) - plain
