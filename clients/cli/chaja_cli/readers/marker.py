"""The mark that keeps a part of a file out of the index."""

import re
import unicodedata

_WORDS = (
    r"(?:internal(?:[ _-](?:only|use|use only|notes?|memo))?|대외비|사내\s?(?:용|전용)"
    r"|내\s?부(?:\s?(?:용|전용|문서|자료|메모|공유용?|참고용?|직원용))?)"
)
# Backslashes are Markdown's escapes, and the other brackets are what Korean keyboards offer.
MARKER = re.compile(rf"\\?[\[［【〔]\s{{0,3}}{_WORDS}\s{{0,3}}\\?[\]］】〕]", re.IGNORECASE)
_LOOSE = re.compile(
    rf"[\[【〔(<〈《「『{{][ !]?{_WORDS} ?(?:[\]】〕)>〉》」』}}]|$)"
    rf"|[\[【〔] ?(?:{_WORDS}|비공개|confidential) ?(?:[-–:/,·|][^\]】〕]{{0,40}})?[\]】〕]",
    re.IGNORECASE,
)
# Joiners, variation selectors and the Hangul filler.
_UNSEEN = re.compile("[\xad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff\u1160]")


def name_key(name: str) -> str:
    """The same for a name before and after it was marked."""
    return re.sub(r"[\s_-]", "", _LOOSE.sub("", unicodedata.normalize("NFKC", name)))


def is_marked(name: str) -> bool:
    """In a heading or a name, near spellings count too. In running text `(내부)` only means "inside"."""
    return bool(_LOOSE.search(" ".join(_UNSEEN.sub("", unicodedata.normalize("NFKC", name)).split())))
