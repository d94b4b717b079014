"""Extracts one document's terms."""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from embed_service.retrieval.index.postings import Keywords
from embed_service.retrieval.text.lexicon import PARTICLES
from embed_service.retrieval.text.words import Word, fold, read, terms

# The first sentence stands in for a missing title.
_OPENING = re.compile(r"\s*(?:[^\n.!?]|(?<=\d)\.(?=\d)){0,120}")
MOST_COUNTED = 255
# How much a term says about what its document is: 0 is least, and this is the level of plain text.
ORDINARY_PROMINENCE = 3

# Takes a folded title and text, and gives runs of words with their prominence. Later runs overrule earlier.
Prominence = Callable[[str, str], Iterable[tuple[Sequence[Word], int]]]


def extract(title: str, text: str, prominence_of: Prominence) -> Keywords:
    title, text = fold(title), fold(text)
    words = read(f"{title}\n{text}")
    heading = read(title)
    if not heading and (opening := _OPENING.match(text)):
        title, text = opening[0], text[opening.end() :]
        # The first sentence of a short text is no more its topic than the second.
        heading = read(title) if len(text) > len(title) * 2 else []
    # The title counts twice.
    counts = Counter(terms(words) + terms(heading))

    prominence = dict.fromkeys(counts, ORDINARY_PROMINENCE)
    for run, level in prominence_of(title, text):
        prominence.update(dict.fromkeys(prominence.keys() & terms(run), level))

    names = {noun for word in words for noun in word.nouns}
    names.update(word.text for word in words if word.kind in ("noun", "latin"))
    names.update(word.stem for word in words if word.nouns and word.stem.endswith(word.nouns[-1]))
    # Brands that the dictionary lacks often look inflected.
    names.update(word.text for word in heading if word.kind == "inflected" and word.text[-1] not in PARTICLES)
    return Keywords(
        array("q", counts).tobytes(),
        bytes([count if count < MOST_COUNTED else MOST_COUNTED for count in counts.values()]),
        bytes(prominence.values()),
        counts.total(),
        "".join([f"{name}\n" for name in names if len(name) > 1 and (name.isascii() or name >= "가")]),
    )
