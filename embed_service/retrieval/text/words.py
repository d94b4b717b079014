"""Turns text into words, and words into search terms.

A term is a 64-bit hash of a string, the same in every process, so there is no table of terms to grow.
"""

import re
import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

import mmh3
import Stemmer

from embed_service.retrieval.text.folding import fold as fold
from embed_service.retrieval.text.lexicon import FILLERS, VERB_ENDS
from embed_service.retrieval.text.tagger import CONTENT_TAGS, GRAMMAR_TAGS, HINT_TAGS, NOUN_TAGS, tagged
from service_kit.text import normalize

# Longer runs are cut, because mecab takes quadratic time on unbroken text.
WORD_CHARS = 24
# About 600 bytes each.
CACHED_WORDS = 32_768

_IDEOGRAPH = "\u3040-\u30ff\u4e00-\u9fff"
WORD = re.compile(
    rf"[가-힣]{{1,{WORD_CHARS}}}"
    rf"|\d{{1,{WORD_CHARS}}}(?:,\d{{3}}(?!\d)){{0,6}}(?:\.\d{{1,6}})?"
    rf"|[{_IDEOGRAPH}]"
    r"|[a-z](?:(?<![/&.].)[/&.][a-z](?![/&.]?[a-z])|(?:\+\+|[+#](?!\d))(?![a-z]))"  # A/S, C++
    rf"|[^\W\d_가-힣{_IDEOGRAPH}]{{1,{WORD_CHARS}}}"
)
_SHORT_VERB = re.compile("([^안못뭐잘더왜])(?:해요|해서|했|합니다|하[기고는면지])")
_ACCENTS = re.compile("[\u0300-\u036f]")


Kind = Literal["noun", "inflected", "latin", "number", "other"]


class Word(NamedTuple):
    text: str
    # "noun" is a bare Korean noun, and "inflected" any other Korean word.
    kind: Kind
    # Without particles and endings.
    stem: str
    # The morphemes as written, which join up to the word.
    pieces: tuple[str, ...]
    nouns: tuple[str, ...]
    # Made of common nouns, so not a brand or a model.
    is_common: bool
    # Has a verb's ending.
    is_verb: bool
    terms: tuple[int, ...]
    # The terms that carry meaning: morphemes or a stem, less the fillers.
    content: tuple[int, ...]
    # The spellings in it that a query can be completed or corrected to.
    names: tuple[str, ...]
    # What meets the words on either side: a syllable, or the whole of a Latin word or a number.
    first: str
    last: str
    # The terms of all its syllables, endings included.
    bigrams: tuple[int, ...] = ()


_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()  # It is not safe to share between threads.


def term_of(text: str) -> int:
    return mmh3.hash64(text)[0]


@lru_cache(CACHED_WORDS)
def name_term(name: str) -> int:
    """Marks the documents that have this very spelling. It is never among a query's terms."""
    return term_of(f"={name}")


def read(folded: str) -> list[Word]:
    return list(map(word, WORD.findall(folded)))


def terms(words: Sequence[Word]) -> list[int]:
    """Each word's terms, and one across each gap, so that spacing hardly matters."""
    return [term for word in words for term in word.terms] + gaps(words)


def gaps(words: Sequence[Word]) -> list[int]:
    return [
        mmh3.hash64(f"{left.last} {right.first}")[0]
        for left, right in pairwise(words)
        if left.kind != "latin" or right.kind != "latin"
    ]


def spelling(words: Sequence[Word]) -> list[int]:
    """The terms that a text holds if it has these words, even inside a longer word."""
    return [
        term
        for word in words
        for term in (bigrams(word.stem) if word.text[0] >= "가" and len(word.stem) > 1 else word.terms)
    ]


def bigrams(syllables: str) -> list[int]:
    return [term_of(f"{left} {right}") for left, right in pairwise(syllables)]


@lru_cache(maxsize=CACHED_WORDS)
def word(text: str) -> Word:
    """Words are tagged apart from their sentence: queries have none, and repeats then cost nothing."""
    if "가" <= text[0] <= "힣":
        return _korean(text)
    kind: Kind
    own: tuple[int, ...]
    if text[0].isdecimal():
        kind, stem = "number", text.replace(",", "")
    elif len(text) == 3 and text[1] in "/&.":
        # A/S is AS, and the sizes S/M are S and M.
        joined = word(text[::2])
        own = (*joined.terms, *map(term_of, text[::2]))
        return joined._replace(text=text, terms=own, content=joined.terms)
    elif (plain := _ACCENTS.sub("", normalize("NFD", text))).isascii():
        with _stemmer_lock:
            kind, stem = "latin", _stemmer.stemWord(plain)
    else:
        kind, stem = "other", text
    own = (term_of(stem),)
    names = (text,) if kind == "latin" and len(text) > 1 and text.isascii() else ()
    content = () if text in FILLERS else own
    first, last = (stem[0], stem[-1]) if kind == "other" else (stem, stem)
    return Word(text, kind, stem, (stem,), (), False, False, own, content, names, first, last)


def _korean(text: str) -> Word:
    found = tagged(text)
    pieces = tuple(morpheme.text for morpheme in found)
    nouns = tuple(morpheme.text for morpheme in found if morpheme.tag in NOUN_TAGS)
    meanings = [morpheme.text for morpheme in found if morpheme.tag in CONTENT_TAGS]
    meanings += [part for morpheme in found for part, tag in morpheme.parts if tag in CONTENT_TAGS]
    # The tagger reads 토해요, 토합니다 and 토하기도 as three different words.
    if verb := _SHORT_VERB.match(text):
        meanings = [f"{verb[1]}하", *(meaning for meaning in meanings if meaning == verb[1])]
    hints = [morpheme.text for morpheme in found if morpheme.tag.partition("+")[0] in HINT_TAGS]
    # A one-syllable name, such as 델, may get any tag, and must still be searchable.
    if len(text) == 1 and not meanings and not hints and not found[0].tag.startswith(GRAMMAR_TAGS):
        hints = [text]
    # The tagger alone also takes 파우치 and 외장하드 for verbs.
    is_verb = found[-1].tag.endswith(("EF", "EC")) and text[-1] in VERB_ENDS
    is_noun = found[-1].tag in NOUN_TAGS or (bool(nouns) and found[-1].tag in ("XSN", "NR", "NNB"))
    while len(found) > 1 and found[-1].tag.startswith(GRAMMAR_TAGS):
        found.pop()
    stem = "".join(pieces[: len(found)])
    # Short names that the dictionary lacks are easily taken for a syllable and an ending.
    spelt = text if len(text) == 2 else stem
    pairs = tuple(bigrams(text))
    names = {*nouns, text if is_noun else "", stem if nouns and stem.endswith(nouns[-1]) else ""}
    return Word(
        text,
        "noun" if is_noun else "inflected",
        text if stem == text else stem,
        pieces,
        nouns,
        all(morpheme.tag in ("NNG", "XSN", "XPN") for morpheme in found),
        is_verb,
        (*map(term_of, meanings + hints), *pairs[: len(spelt) - 1]),
        tuple(term_of(meaning) for meaning in meanings if meaning not in FILLERS),
        tuple(name for name in names if len(name) > 1),
        stem[0],
        stem[-1],
        pairs,
    )
