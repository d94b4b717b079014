"""Small text functions that several steps share."""

import re
from collections.abc import Iterable
from itertools import pairwise

from service_kit import text as unicode

# What a faithful copy of a text may lose: spacing, Markdown marks and the style of quotation marks.
_LAYOUT = re.compile(r"[\s*_`#|>\"'“”‘’「」『』]+")
# A sentence ends at a line's end, or at a stop that follows a letter or bracket: "1. " and "3.5" go on.
_SENTENCE_END = re.compile(r"\n|(?<=[^\d\s][.!?。])\s|(?<=[다요][.!?])(?=[\w※])")
# Korean messages hold English names ("iphone 13 pro 돼요?"), but not English grammar.
_ENGLISH_GRAMMAR = re.compile(r"(?:how|what|when|where|why|is|are|do|does|can|i|my) [a-z]")
_HANGUL = re.compile("[가-힣ㄱ-ㅣ]")
_LATIN_WORDS = re.compile(r"\b[a-z]+ [a-z]{2}|^(?:hello|hi|hey|thanks|help)\b")


def language_of(text: str) -> str | None:
    """None for a text that does not show its language, such as "ok" or "GPS?"."""
    # Masked personal details, such as [card], say nothing of the language.
    text = re.sub(r"\[[\w ]{1,12}]", "", text.lower())
    if _HANGUL.search(text):
        return "en" if _ENGLISH_GRAMMAR.match(text) else "ko"
    return "en" if _LATIN_WORDS.search(text) else None


def clean(text: str) -> str:
    return unicode.clean(text).strip()


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def squash(text: str) -> str:
    """The form in which quotes and phrases are compared."""
    return _LAYOUT.sub("", unicode.without_invisible(unicode.normalize("NFKC", text))).casefold()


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
