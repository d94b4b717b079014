"""Works out what to search for, from what was typed and what the collection holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from embed_service.retrieval.index import KeywordIndex, sorted_terms
from embed_service.retrieval.lexicon import PARTICLES
from embed_service.retrieval.mentions import asks_for_something, head_of, is_accessory, names_a_thing
from embed_service.retrieval.passages import readable
from embed_service.retrieval.spelling import Speller
from embed_service.retrieval.synonyms import Synonyms
from embed_service.retrieval.words import WORD_CHARS, Word, bigrams, fold, read, spelling, terms, word

# Up to this many words can be the name of a thing. More make a sentence.
NAME_WORDS = 5
# Bounds on the work that one query can ask for.
MOST_RESPELT = 8
MOST_ALIASES = 48

_SENTENCE_END = re.compile(r"(?:[요까죠야줘?]|니다)\W*$")
_SELLING = ("팔아요", "팝니다", "교환해요")
_RUN = re.compile(f"[가-힣ㄱ-ㅣ]{{1,{WORD_CHARS}}}|[A-Za-z]{{1,{3 * WORD_CHARS}}}")


@dataclass(frozen=True)
class Alias:
    """A document that has all of `found_by` counts as having `stands_for`."""

    found_by: list[int]
    stands_for: list[int]


@dataclass(frozen=True)
class Query:
    # Empty unless the query was rewritten.
    corrected: str
    words: list[Word]
    aliases: list[Alias]
    # When the query names a thing: the terms of its head noun, and of any model number.
    head: list[int]
    model: list[int]


def understand(typed: str, index: KeywordIndex, synonyms: Synonyms) -> Query:
    text = readable(typed)
    in_sentence = len(text.split()) > 3 or _ends_like_a_sentence(text)
    words = read(fold(text))
    absent = _absent(words, index, in_sentence)
    others = _other_names(words, absent, index, synonyms)

    speller = Speller(index, synonyms, in_sentence)
    guesses = _guesses(text, absent, others, speller) if absent else {}
    corrected = ""
    if guesses:
        text = _RUN.sub(lambda run: guesses.get(run[0], [run[0]])[0], text)
        # The slips of a query that mostly matches are mended for the keywords alone.
        if 2 * len(absent) >= len({each.text for each in words}):
            corrected = text.strip()
        words = read(fold(text))
        absent = _absent(words, index, in_sentence)
        others = _other_names(words, absent, index, synonyms)
        others += [(best, other) for best, *rest in guesses.values() for other in rest]

    aliases = [Alias(spelling(read(other)), terms(read(name))) for name, other in others[:MOST_ALIASES]]
    if not _is_a_name(text, words):
        return Query(corrected, words, aliases, [], [])
    return Query(corrected, words, aliases, _head(words), _model(words))


def _absent(words: Sequence[Word], index: KeywordIndex, in_sentence: bool) -> set[str]:
    """The words that match nothing as typed."""
    wanted = sorted_terms(term for each in words for term in (*each.terms, *bigrams(each.text)))
    present = index.present(wanted)

    def matches(each: Word) -> bool:
        if each.kind not in ("noun", "inflected"):
            return each.kind == "number" or present.issuperset(each.terms)
        if len(each.text) > 1 and present.issuperset(bigrams(each.text)):
            # One bigram may be two words meeting by chance: 자동 내림 does not hold 동내.
            is_doubtful = each.nouns == (each.text,) and len(each.text) == 2
            return not is_doubtful or present.issuperset(each.content) or index.has_word_with(each.text)
        if (
            each.nouns
            and each.kind == "inflected"
            and not in_sentence
            and len(each.text) == len(each.stem) + 1
        ):
            # 냉장꼬 reads as 냉장 and an ending, but outside a sentence only a particle is likely.
            return each.text[-1] in PARTICLES and present.issuperset(each.content)
        is_compound = (
            len(each.nouns) > 1 and "".join(each.nouns) == each.stem and min(map(len, each.nouns)) > 1
        )
        return present.issuperset(each.content) and (
            in_sentence or is_compound or present.issuperset(bigrams(each.stem))
        )

    return {each.text for each in words if not matches(each)}


def _other_names(
    words: Sequence[Word], absent: set[str], index: KeywordIndex, synonyms: Synonyms
) -> list[tuple[str, str]]:
    """Pairs of something in the query and another way to write it."""
    pairs = [(name, other) for name, others in synonyms.within(words) for other in others]
    names = [each.text for each in words if each.kind == "latin" and each.content]
    for each in words:
        # Among many words, only what may be a brand is worth the search.
        may_be_a_brand = each.nouns and not word(each.stem).is_common
        if each.kind in ("noun", "inflected") and (len(words) <= NAME_WORDS or may_be_a_brand):
            names += [each.text, *each.nouns]
    for name in [name for name in dict.fromkeys(names) if len(name) > 1][:MOST_RESPELT]:
        found = index.in_other_script(name)
        if name in absent:
            # 다이손 leads to Dyson, and that to the usual 다이슨.
            found |= {again for other in sorted(found)[:2] for again in index.in_other_script(other)}
        pairs += [(name, other) for other in sorted(found)]
    return list(dict.fromkeys(pairs))


def _guesses(
    text: str, absent: set[str], others: list[tuple[str, str]], speller: Speller
) -> dict[str, list[str]]:
    found_otherwise = {name for name, other in others[:MOST_ALIASES] if speller.presence(other)}
    suspects = []
    for run in _RUN.finditer(text):
        parts = read(fold(run[0]))
        # Letters beside digits belong to a model number, where one character makes another product.
        in_model = (
            run[0].isascii()
            and len(run[0]) < 5
            and re.search(r"\d", text[max(0, run.start() - 2) : run.end() + 2])
        )
        if not in_model and any(
            part.text in absent and not {part.text, part.stem} & found_otherwise for part in parts
        ):
            suspects.append(run[0])
    guesses = {run: speller.guesses(run) for run in list(dict.fromkeys(suspects))[:MOST_RESPELT]}
    return {run: found for run, found in guesses.items() if found}


def _is_a_name(text: str, words: Sequence[Word]) -> bool:
    if not words or len(text.split()) > NAME_WORDS or asks_for_something(text) or _ends_like_a_sentence(text):
        return False
    return len(words) == 1 or not any(map(_is_grammar, words))


def _is_grammar(each: Word) -> bool:
    if each.kind == "latin":
        return len(each.text) > 1 and not each.content
    return each.is_verb and each.text not in _SELLING


def _ends_like_a_sentence(text: str) -> bool:
    *rest, last = text.split() or [""]
    return bool(rest and _SENTENCE_END.search(last[-20:])) and last not in _SELLING


def _head(words: Sequence[Word]) -> list[int]:
    things = [each for each in words if names_a_thing(each)]
    things = things or [each for each in words if each.kind != "number" and len(each.text) > 1][:1]
    accessories = [each for each in words if is_accessory(each)]
    if not things:
        return []
    return spelling([head_of((accessories or things)[-1])])


def _model(words: Sequence[Word]) -> list[int]:
    """Each number, with the letters on either side of it."""
    found = []
    for at, each in enumerate(words):
        if each.kind == "number":
            before = [other for other in words[max(0, at - 1) : at] if other.kind == "latin"]
            after = [other for other in words[at + 1 : at + 2] if other.kind == "latin"]
            found += terms([*before, each, *after])
    return found
