"""Extracts one document's terms."""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from embed_service.retrieval.index.postings import Keywords
from embed_service.retrieval.text.lexicon import PARTICLES
from embed_service.retrieval.text.words import Word, fold, name_term, read, terms

# The first sentence stands in for a missing title.
OPENING_CHARS = 120
_OPENING = re.compile(rf"\s*(?:[^\n.!?]|(?<=\d)\.(?=\d)){{0,{OPENING_CHARS}}}")
_LATIN = re.compile("[A-Za-z]{2,}")
MOST_COUNTED = 255
# How much a term says about what its document is: 0 is least, and this is the level of plain text.
ORDINARY_PROMINENCE = 3

# Takes a folded title and text, and gives runs of words with their prominence. Later runs overrule earlier.
Prominence = Callable[[str, str], Iterable[tuple[Sequence[Word], int]]]


def extract(title: str, text: str, prominence_of: Prominence) -> Keywords:
    latin = _LATIN.findall(title or text[:OPENING_CHARS])
    title, text = fold(title), fold(text)
    heading = read(title)
    words = heading + read(text)
    if not heading and (opening := _OPENING.match(text)):
        title, text = opening[0], text[opening.end() :]
        # The first sentence of a short text is no more its topic than the second.
        heading = read(title) if len(text) > len(title) * 2 else []
    # The title counts twice.
    counts = Counter(terms(words) + terms(heading))

    prominence = dict.fromkeys(counts, ORDINARY_PROMINENCE)
    for run, level in prominence_of(title, text):
        prominence.update(dict.fromkeys(prominence.keys() & terms(run), level))

    names = {name for word in words for name in word.names}
    # Brands that the dictionary lacks often look inflected.
    names.update(
        word.text
        for word in heading
        if word.kind == "inflected" and len(word.text) > 1 and word.text[-1] not in PARTICLES
    )
    # The title's capitals are kept as well, so that a suggestion can read iPhone.
    names.update([written for written in latin if written.lower() in names])
    ordered = sorted(names)
    return Keywords(
        array("q", [*counts, *map(name_term, ordered)]).tobytes(),
        bytes([count if count < MOST_COUNTED else MOST_COUNTED for count in counts.values()])
        + bytes(len(names)),
        bytes(prominence.values()) + bytes(len(names)),
        counts.total(),
        "\n".join([*ordered, ""]),
    )


def without_names(keywords: Keywords) -> Keywords:
    """The names' terms come last."""
    kept = len(keywords.counts) - keywords.names.count("\n")
    return Keywords(
        keywords.terms[: 8 * kept], keywords.counts[:kept], keywords.prominence[:kept], keywords.length, ""
    )
