"""Works out what to search for, from what was typed and what the collection holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from embed_service.retrieval.index.keyword_index import KeywordIndex, sorted_terms
from embed_service.retrieval.listings.products import NAME_WORDS, Product, ends_like_a_sentence, product_named
from embed_service.retrieval.query.aliases import Alias
from embed_service.retrieval.query.spelling import Speller
from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.text.lexicon import PARTICLES
from embed_service.retrieval.text.passages import readable
from embed_service.retrieval.text.words import WORD_CHARS, Word, bigrams, fold, read, spelling, terms, word

# Bounds on the work that one query can ask for.
MOST_RESPELT = 8
MOST_ALIASES = 48

_RUN = re.compile(f"[가-힣ㄱ-ㅣ]{{1,{WORD_CHARS}}}|[A-Za-z]{{1,{3 * WORD_CHARS}}}")


@dataclass(frozen=True)
class Query:
    # Empty unless the query was rewritten.
    corrected: str
    words: list[Word]
    aliases: list[Alias]
    product: Product | None


def understand(typed: str, index: KeywordIndex, synonyms: Synonyms) -> Query:
    text = readable(typed)
    in_sentence = len(text.split()) > 3 or ends_like_a_sentence(text)
    words = read(fold(text))
    absent = _absent(words, index, in_sentence)
    others = _other_names(words, absent, index, synonyms)

    speller = Speller(index, synonyms, in_sentence)
    guesses = _guesses(text, absent, others, speller) if absent else {}
    corrected = ""
    if guesses:
        text = _RUN.sub(lambda run: guesses.get(run[0], [run[0]])[0], text)
        # If most words matched as typed, only the keyword side sees the corrections.
        if 2 * len(absent) >= len({each.text for each in words}):
            corrected = text.strip()
        words = read(fold(text))
        absent = _absent(words, index, in_sentence)
        others = _other_names(words, absent, index, synonyms)
        others += [(best, other) for best, *rest in guesses.values() for other in rest]

    aliases = [Alias(spelling(read(other)), terms(read(name))) for name, other in others[:MOST_ALIASES]]
    return Query(corrected, words, aliases, product_named(text, words))


def _absent(words: Sequence[Word], index: KeywordIndex, in_sentence: bool) -> set[str]:
    """The words that match nothing as typed."""
    wanted = sorted_terms(term for each in words for term in (*each.terms, *bigrams(each.text)))
    present = index.present(wanted)
    return {each.text for each in words if not _matches(each, present, index, in_sentence)}


def _matches(each: Word, present: set[int], index: KeywordIndex, in_sentence: bool) -> bool:
    if each.kind not in ("noun", "inflected"):
        return each.kind == "number" or present.issuperset(each.terms)
    has_meaning = present.issuperset(each.content)
    if len(each.text) > 1 and present.issuperset(bigrams(each.text)):
        # One bigram may be two words meeting by chance: 자동 내림 does not hold 동내.
        is_doubtful = each.nouns == (each.text,) and len(each.text) == 2
        return has_meaning or not is_doubtful or index.has_word_with(each.text)
    if in_sentence or not has_meaning:
        return has_meaning
    if each.nouns and each.kind == "inflected" and len(each.text) == len(each.stem) + 1:
        # 냉장꼬 reads as 냉장 and an ending, but outside a sentence only a particle is likely.
        return each.text[-1] in PARTICLES
    is_compound = len(each.nouns) > 1 and "".join(each.nouns) == each.stem and min(map(len, each.nouns)) > 1
    return is_compound or present.issuperset(bigrams(each.stem))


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
