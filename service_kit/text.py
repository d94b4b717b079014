"""Unicode clean-up, shared so that every part of the product sees a text the same way."""

import re
import unicodedata
from itertools import pairwise
from typing import Literal

# Controls other than white space, soft hyphens, zero-width spaces, direction marks and byte order marks.
_NOISE = (
    "\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufffe"
)
# Joiners, variation selectors and the Hangul filler are unseen too, but shape the characters beside them.
_SHAPING = "\u200c\u200d\ufe00-\ufe0f\u1160"
_NOISE_PATTERN = re.compile(f"[{_NOISE}]")
_INVISIBLE_PATTERN = re.compile(f"[{_NOISE}{_SHAPING}]")
# Accents are not word characters; the half-width voicing marks are, but become accents.
_MARKS = 64
_RUN_OF_MARKS = re.compile(rf"[\W\uff9e\uff9f]{{{_MARKS}}}")


def normalize(form: Literal["NFC", "NFKC", "NFD"], text: str) -> str:
    """`unicodedata.normalize` in pieces, because it takes quadratic time on an endless run of accents."""
    if len(text) <= _MARKS:
        return unicodedata.normalize(form, text)
    cuts = [0, *(run.end() for run in _RUN_OF_MARKS.finditer(text)), len(text)]
    return "".join([unicodedata.normalize(form, text[start:end]) for start, end in pairwise(cuts)])


def without_invisible(text: str) -> str:
    """For comparing texts. It takes emoji sequences apart, so use `clean` on a text that is kept."""
    return _INVISIBLE_PATTERN.sub("", text)


def clean(text: str) -> str:
    """The text as it looks, composed and without the invisible characters that pasting brings along."""
    return normalize("NFC", _NOISE_PATTERN.sub("", text))
