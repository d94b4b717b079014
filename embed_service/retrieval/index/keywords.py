"""One document's terms, packed small."""

import re
from array import array
from collections import Counter
from typing import NamedTuple

from embed_service.retrieval.listings.roles import Place, mentions
from embed_service.retrieval.text.lexicon import PARTICLES
from embed_service.retrieval.text.words import fold, read, terms

# The first sentence stands in for a missing title.
_OPENING = re.compile(r"\s*(?:[^\n.!?]|(?<=\d)\.(?=\d)){0,120}")
MOST_COUNTED = 255


class Keywords(NamedTuple):
    """`terms` (int64), `counts` and `places` (a byte each) run in parallel."""

    terms: bytes
    counts: bytes
    places: bytes
    length: int
    # Spellings that a mistyped query can be corrected to, each followed by a newline.
    names: str


def extract(title: str, text: str) -> Keywords:
    title, text = fold(title), fold(text)
    words = read(f"{title}\n{text}")
    heading = read(title)
    if not heading and (opening := _OPENING.match(text)):
        title, text = opening[0], text[opening.end() :]
        # The first sentence of a short text is no more its topic than the second.
        heading = read(title) if len(text) > len(title) * 2 else []
    # The title counts twice.
    counts = Counter(terms(words) + terms(heading))

    places = dict.fromkeys(counts, Place.BODY)
    for run, place in mentions(title, text):
        places.update(dict.fromkeys(places.keys() & terms(run), place))

    names = {noun for word in words for noun in word.nouns}
    names.update(word.text for word in words if word.kind in ("noun", "latin"))
    names.update(word.stem for word in words if word.nouns and word.stem.endswith(word.nouns[-1]))
    # Brands that the dictionary lacks often look inflected.
    names.update(word.text for word in heading if word.kind == "inflected" and word.text[-1] not in PARTICLES)
    return Keywords(
        array("q", counts).tobytes(),
        bytes([count if count < MOST_COUNTED else MOST_COUNTED for count in counts.values()]),
        bytes(places.values()),
        counts.total(),
        "".join([f"{name}\n" for name in names if len(name) > 1 and (name.isascii() or name >= "가")]),
    )
