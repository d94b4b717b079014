"""The mark that keeps a part of a file out of the index."""

import re

from chaja_ingest.errors import FileError
from chaja_ingest.text import tidy
from service_kit.text import normalize, without_invisible

_WORDS = (
    r"(?:internal(?:[ _-](?:only|use|use only|notes?|memo))?|대외비|사내\s?(?:용|전용)"
    r"|내\s?부(?:\s?(?:용|전용|문서|자료|메모|공유용?|참고용?|직원용))?)"
)
# Backslashes are Markdown's escapes, and the other brackets are what Korean keyboards offer.
MARKER = re.compile(rf"\\?[\[［【〔]\s{{0,3}}{_WORDS}\s{{0,3}}\\?[\]］】〕]", re.IGNORECASE)
_NEAR_MARKER = re.compile(
    rf"[\[【〔(<〈《「『{{][ !]?{_WORDS} ?(?:[\]】〕)>〉》」』}}]|$)"
    rf"|[\[【〔] ?(?:{_WORDS}|비공개|confidential) ?(?:[-–:/,·|][^\]】〕]{{0,40}})?[\]】〕]",
    re.IGNORECASE,
)


def unmarked_key(name: str) -> str:
    """The same for a name before and after it was marked."""
    return re.sub(r"[\s_-]", "", _NEAR_MARKER.sub("", normalize("NFKC", name)))


def is_marked(name: str) -> bool:
    """In a heading or a name, near spellings count too. In running text `(내부)` only means "inside"."""
    return bool(_NEAR_MARKER.search(" ".join(without_invisible(normalize("NFKC", name)).split())))


def refuse_stray_mark(text: str, place: str) -> None:
    if mark := MARKER.search(text):
        raise stray_mark(text[max(0, mark.start() - 20) : mark.end() + 20], place)


def stray_mark(around: str, place: str) -> FileError:
    return FileError(
        f"an internal mark stands outside a recognised heading ({place}: “{tidy(around)}”), so it is "
        "unclear what to leave out; move it into the section's heading, or remove it"
    )
