"""The form in which text is stored."""

import re
from unicodedata import is_normalized

from service_kit.text import clean, normalize

# `is_normalized` takes quadratic time on a long run of accents.
_QUICK_CHARS = 1000
_TERMINAL_COLOUR = re.compile("\x1b\\[[0-9;]{0,20}m")


def composed(text: str) -> str:
    return clean(_TERMINAL_COLOUR.sub("", text))


def tidy(text: str) -> str:
    """One line, composed, with single spaces."""
    is_clean = len(text) < _QUICK_CHARS and text.isprintable() and is_normalized("NFC", text)
    return " ".join((text if is_clean else composed(text)).split())


def readable_name(name: str) -> str:
    """macOS decomposes Hangul in file names, and unpacked archives leave bytes that are not UTF-8."""
    return normalize("NFC", name.encode(errors="surrogateescape").decode(errors="replace"))
