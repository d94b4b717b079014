"""Other ways in which people ask for a document, as a file gives them."""

import re

from chaja_ingest.text import tidy

PHRASINGS_COLUMN = (
    "phrasings?|(alternat(iv)?e|similar|other)(phrasings?|questions?)"
    "|(유사|비슷한|다른)(질문|질의|표현|문장)|검색표현"
)
_COMMENT = re.compile(r"\s*(?:phrasings|유사 ?질문)\s*:(.*)", re.IGNORECASE | re.DOTALL)


def split_phrasings(text: str) -> tuple[str, ...]:
    """One to a line, or parted by bars."""
    parts = (tidy(part).removeprefix("- ") for part in re.split(r"[\n|]", text))
    return tuple(dict.fromkeys(filter(None, parts)))


def comment_phrasings(comment: str) -> tuple[str, ...]:
    """Those in `<!-- phrasings: ... -->`, which a rendered page does not show."""
    found = _COMMENT.match(comment)
    return split_phrasings(found[1]) if found else ()
