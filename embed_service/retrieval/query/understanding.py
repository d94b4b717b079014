"""Works out what to search for, from what was typed and what the collection holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from embed_service.retrieval.index.keyword_index import KeywordIndex, sorted_terms
from embed_service.retrieval.listings.products import (
    NAME_WORDS,
    Product,
    article_cited,
    ends_like_a_sentence,
    product_named,
)
from embed_service.retrieval.query.aliases import Alias
from embed_service.retrieval.query.other_names import MOST_RESPELT, Pair, beside_numbers, other_names
from embed_service.retrieval.query.spelling import Guess, Speller
from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.text.lexicon import PARTICLES
from embed_service.retrieval.text.passages import readable
from embed_service.retrieval.text.words import (
    WORD_CHARS,
    Word,
    bigrams,
    fold,
    name_term,
    read,
    spelling,
    terms,
)
from service_kit.text import without_invisible

# A bound on the work that one query can ask for.
MOST_ALIASES = 48

_RUN = re.compile(f"[가-힣ㄱ-ㅣ]{{1,{WORD_CHARS}}}|[A-Za-z]{{1,{3 * WORD_CHARS}}}")


@dataclass(frozen=True)
class Query:
    # Empty unless the query was rewritten.
    corrected: str
    words: list[Word]
    aliases: list[Alias]
    product: Product | None

    @property
    def abbreviations(self) -> list[int]:
        """The terms of AS, TV and the like among Korean words. The GB of 128GB is only a unit."""
        if not any(each.nouns for each in self.words):
            return []
        return [
            term
            for before, each in zip([None, *self.words], self.words, strict=False)
            if each.kind == "latin" and len(each.stem) == 2 and not (before and before.kind == "number")
            for term in each.content
        ]


def understand(typed: str, index: KeywordIndex, synonyms: Synonyms, *, listings: bool = False) -> Query:
    """Only the living rows of `index` have any part in the result."""
    text = readable(without_invisible(typed))
    in_sentence = len(text.split()) > 3 or ends_like_a_sentence(text)
    words = _words(folded := fold(text))
    absent = _absent(words, index, in_sentence)
    others = other_names(words, absent, index, synonyms)

    speller = Speller(index, synonyms, in_sentence)
    guesses = _guesses(text, absent, others, speller) if absent else _for_rare_words(words, speller)
    corrected = ""
    if sure := {run: guess.spellings[0] for run, guess in guesses.items() if guess.is_sure}:
        text = _RUN.sub(lambda run: sure.get(run[0], run[0]), text)
        # If most words matched as typed, only the keyword side sees the corrections.
        if 2 * len(absent) >= len({each.text for each in words}):
            corrected = text.strip()
        words = _words(folded := fold(text))
        others = other_names(words, _absent(words, index, in_sentence), index, synonyms)
    far: list[Pair] = []
    for run, (spellings, _, is_far) in guesses.items():
        # What was typed is still searched for: a phrasing may have it.
        name = fold(sure.get(run, run))
        also = [*spellings, *synonyms.by_key.get(spellings[0], ()), fold(run)]
        (far if is_far else others).extend((name, other) for other in also if other != name)

    others = list(dict.fromkeys(others + far))[:MOST_ALIASES]
    aliases = [
        Alias(_sign_of(read(other)), terms(read(name)), other, (name, other) in far) for name, other in others
    ]
    product = article_cited(folded) or (product_named(text, words) if listings else None)
    return Query(corrected, words, [*aliases, *beside_numbers(words, others)], product)


def _sign_of(other: Sequence[Word]) -> list[int]:
    """A long word must stand as morphemes too: 파이어버드 spells 이어버드, and is no earphone."""
    return [*spelling(other), *(term for each in other if len(each.stem) > 3 for term in each.content)]


def _words(folded: str) -> list[Word]:
    words = read(folded)
    latin = [each for each in words if each.kind == "latin"]
    if not latin:
        return words
    is_english = folded.isascii() and sum(len(each.text) > 1 for each in latin) > 1
    # AS and IT are grammar only among other English words. A query's R&D does not ask for R.
    meant = {each.text: each.content or (() if is_english else each.terms[:1]) for each in latin}
    return [
        each._replace(terms=own, content=own) if (own := meant.get(each.text)) else each for each in words
    ]


def _absent(words: Sequence[Word], index: KeywordIndex, in_sentence: bool) -> set[str]:
    """The words that match nothing as typed."""
    wanted = [term for each in words for term in (*each.terms, *each.bigrams, name_term(each.stem))]
    present = index.present(sorted_terms(wanted))
    return {each.text for each in words if not _matches(each, present, index, in_sentence)}


def _matches(each: Word, present: set[int], index: KeywordIndex, in_sentence: bool) -> bool:
    if each.kind not in ("noun", "inflected"):
        return each.kind == "number" or present.issuperset(each.content or each.terms)
    has_meaning = present.issuperset(each.content)
    if in_sentence and has_meaning:
        return True
    is_spelt = len(each.text) > 1 and present.issuperset(each.bigrams)
    if len(each.text) == 1 and not in_sentence:
        return bool(each.terms) and present.issuperset(each.terms)
    if in_sentence and not is_spelt:
        return False
    # Bigrams also span spaces, so they may meet by chance: 네이버페이 포인트 does not hold 아이포.
    if is_spelt and (
        (each.text == each.stem and name_term(each.stem) in present) or index.has_word_with(each.text)
    ):
        return True
    if not has_meaning:
        return is_spelt and len(each.text) > 2 and len(index.holding(each.bigrams).rows) > 0
    has_an_ending = each.nouns and each.kind == "inflected" and len(each.text) == len(each.stem) + 1
    if has_an_ending and each.text[-1] not in PARTICLES:
        # 냉장꼬 reads as 냉장 and an ending, but outside a sentence only a particle is likely.
        return False
    is_compound = len(each.nouns) > 1 and "".join(each.nouns) == each.stem and min(map(len, each.nouns)) > 1
    if is_compound or (each.is_verb and bool(each.content) and not each.nouns):
        return True
    return len(index.holding(bigrams(each.stem) or each.terms).rows) > 0


def _for_rare_words(words: Sequence[Word], speller: Speller) -> dict[str, Guess]:
    korean = [each.text for each in words[:NAME_WORDS] if each.bigrams]
    guesses = {text: speller.in_place_of_rare(text, is_last=text == words[-1].text) for text in korean}
    return {text: guess for text, guess in guesses.items() if guess}


def _guesses(text: str, absent: set[str], others: list[Pair], speller: Speller) -> dict[str, Guess]:
    found_otherwise = {name for name, other in others[:MOST_ALIASES] if speller.presence(other)}
    suspects = {}
    for run in _RUN.finditer(text):
        parts = read(fold(run[0]))
        # Letters beside digits belong to a model number, where one character makes another product.
        in_model = (
            run[0].isascii()
            and len(run[0]) < 5
            and re.search(r"\d", text[max(0, run.start() - 2) : run.end() + 2])
        )
        # The 만원 of 5만원 is part of an amount.
        in_amount = text[run.start() - 1 : run.start()].isdecimal() and run[0][0] in "십백천만억"
        if not (in_model or in_amount or any(part.kind == "number" for part in parts)) and any(
            part.text in absent and not {part.text, part.stem} & found_otherwise for part in parts
        ):
            suspects[run[0]] = run.end() == len(text.rstrip())
    guesses = {run: speller.guess(run, is_last=suspects[run]) for run in list(suspects)[:MOST_RESPELT]}
    return {run: guess for run, guess in guesses.items() if guess}
