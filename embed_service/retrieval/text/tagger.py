"""Splits a Korean word into morphemes with mecab-ko."""

import threading
from typing import NamedTuple

import mecab_ko

# mecab-ko-dic's part-of-speech tags.
NOUN_TAGS = {"NNG", "NNP", "UNKNOWN"}
CONTENT_TAGS = NOUN_TAGS | {"NR", "VV", "VA", "XR", "MAG"}
# Pronouns, determiners, bound nouns and affixes: they name no topic, but tell 몇 시 from 몇 개.
HINT_TAGS = {"NP", "MM", "NNB", "NNBC", "XPN", "XSN"}
GRAMMAR_TAGS = ("J", "E", "XSV", "XSA", "VCP", "VX")


_tagger = mecab_ko.Tagger()
_tagger_lock = threading.Lock()  # It is not safe to share between threads.


class Morpheme(NamedTuple):
    text: str
    tag: str
    # What a compound or a conjugated form is made of, as (text, tag).
    parts: list[list[str]]


def _parse(text: str) -> list[Morpheme]:
    with _tagger_lock:
        lines = _tagger.parse(text).splitlines()[:-1]
    found = []
    for line in lines:
        surface, features = line.split("\t")
        parts = features[features.rindex(",") + 1 :]
        found.append(
            Morpheme(
                surface,
                features[: features.index(",")],
                [] if parts == "*" else [part.split("/")[:2] for part in parts.split("+")],
            )
        )
    return found


def tagged(text: str) -> list[Morpheme]:
    """Corrects two mistakes that the tagger makes when a word has no sentence around it."""
    found = _parse(text)
    # With no word after it, the 의 of 기업의 is taken for a noun.
    if len(found) > 1 and found[-1].text == "의":
        return [*found[:-1], Morpheme("의", "JKG", [])]
    # Alone, 안내 and 보고서 are taken for verbs. Before 및 ("and"), they are read as nouns.
    if 1 < len(text) <= 3 and not any(morpheme.tag in NOUN_TAGS for morpheme in found):
        first = _parse(f"{text} 및")[0]
        if (first.text, first.tag) == (text, "NNG"):
            return [first]
    return found
