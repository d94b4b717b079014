"""Finds where a query's words stand in a text."""

import re
from collections.abc import Iterator
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

from embed_service.retrieval.query.understanding import Query
from embed_service.retrieval.text.folding import plain
from embed_service.retrieval.text.lexicon import FILLERS
from embed_service.retrieval.text.words import WORD, Word, fold, read, word
from service_kit.text import normalize

Span = tuple[int, int]

MOST_WORDS = 64
# Aligning takes quadratic time, so a long text is taken in pieces.
_PIECE = re.compile(r".{1,2000}(?:\s|\Z)|.{1,2000}", re.DOTALL)
# What normalising may join into one character: a syllable's letters, or a letter and its accents.
_CLUSTER = re.compile(".[\u0300-\u036f\u1161-\u11ff\u3099\u309a]*", re.DOTALL)


def spans(text: str, query: Query) -> list[Span]:
    """In order and apart, in code points of `text`. Synonyms and repaired words count too."""
    words = [each for each in query.words if each.content] or query.words
    others = [each for alias in query.aliases for each in read(alias.text)]
    wanted = _wanted((*words[:MOST_WORDS], *others[:MOST_WORDS]))
    merged: list[Span] = []
    for piece in _PIECE.finditer(text):
        folded = fold(piece[0])
        found = sorted(_matching(folded, *wanted))
        origins = _origins(piece[0], folded) if found else []
        for first, last in found:
            start, end = piece.start() + origins[first][0], piece.start() + origins[last - 1][1]
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
    return merged


@lru_cache(16)
def _wanted(words: tuple[Word, ...]) -> tuple[set[int], re.Pattern[str] | None]:
    """The terms that mark a whole word, and the Korean spellings that count anywhere, however spaced."""
    korean = [each for each in words if each.kind in ("noun", "inflected")]
    names = {name for each in korean for name in (each.stem, *each.nouns) if len(name) > 1} - FILLERS
    pattern = "|".join(" ?".join(name) for name in sorted(names, key=len, reverse=True))
    whole = {term for each in words for term in each.content or each.terms[:1]}
    return whole, re.compile(pattern) if pattern else None


def _matching(folded: str, whole: set[int], spellings: re.Pattern[str] | None) -> Iterator[Span]:
    spelt = [
        found.span()
        for found in (spellings.finditer(folded) if spellings else ())
        # Across a space it must start a word: 자동 내림 does not hold 동내.
        if " " not in found[0] or not folded[found.start() - 1 : found.start()].isalpha()
    ]
    yield from spelt
    covered = {at for start, end in spelt for at in range(start, end)}
    for found in WORD.finditer(folded):
        each = word(found[0])
        if whole.isdisjoint(each.content or each.terms[:1]):
            continue
        if each.kind not in ("noun", "inflected"):
            yield found.span()
        elif covered.isdisjoint(range(*found.span())):
            # A noun of one syllable, or another form of a verb.
            noun = next((noun for noun in each.nouns if not whole.isdisjoint(word(noun).content)), each.text)
            start = found.start() + each.text.index(noun)
            yield start, start + len(noun)


def _origins(text: str, folded: str) -> list[Span]:
    """For each character of `folded`, the stretch of `text` that it came from."""
    simple = plain(text)
    if len(simple) == len(text) and normalize("NFKC", text) == text:
        places = [(at, at + 1) for at in range(len(text))]
    else:
        clusters = [(plain(found[0]), found.span()) for found in _CLUSTER.finditer(text)]
        simple = "".join(written for written, _ in clusters)
        places = [span for written, span in clusters for _ in written]
    origins: list[Span] = []
    for _, start, end, first, last in Levenshtein.opcodes(simple, folded).as_list():
        if end - start == last - first:
            origins += places[start:end]
        elif last > first:
            # Folding wrote these out from the character beside them.
            origins += [places[min(start, len(places) - 1)]] * (last - first)
    return origins
