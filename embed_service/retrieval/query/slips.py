"""The evidence that something typed is a slip, and not a word that the collection happens to lack."""

from functools import lru_cache

from rapidfuzz.distance import OSA, Prefix

from embed_service.retrieval.text.hangul import are_neighbours, blur, to_keys
from embed_service.retrieval.text.tagger import GRAMMAR_TAGS, NOUN_TAGS, tagged
from embed_service.retrieval.text.words import CACHED_WORDS


@lru_cache(CACHED_WORDS)
def is_a_word(text: str) -> bool:
    """Whether the dictionary reads it as one word with its endings."""
    first, *rest = tagged(text)
    if first.tag == "UNKNOWN":
        return False
    endings = [each for each in rest if each.tag.startswith((*GRAMMAR_TAGS, "NNB")) or each.text == "들"]
    return endings == rest and (not rest or first.tag not in NOUN_TAGS or rest[0].text == "들")


@lru_cache(CACHED_WORDS)
def is_a_compound(text: str) -> bool:
    roots = [each for each in tagged(text) if each.tag != "XSN"]
    return len(roots) > 1 and all(each.tag in ("NNG", "NNP") and len(each.text) > 1 for each in roots)


def is_likely(typed: str, name: str) -> bool:
    keys, meant = to_keys(typed), to_keys(name)
    return blur(keys) == blur(meant) or is_a_slip(keys, meant)


def is_a_slip(keys: str, meant: str) -> bool:
    """One key, not the first, was dropped or swapped, or its neighbour was hit instead or as well."""
    at = Prefix.similarity(keys, meant)
    if not at or OSA.distance(keys, meant) != 1:
        return False
    if len(keys) > len(meant):
        return any(are_neighbours(keys[at], beside) for beside in meant[at - 1 : at + 1])
    return len(keys) < len(meant) or keys[at + 1 :] != meant[at + 1 :] or are_neighbours(keys[at], meant[at])


def is_respelling(typed: str, name: str) -> bool:
    """A real word gives way only to a variant: 거레 to 거래, but not 비자 to 피자."""
    if len(typed) > 2:
        return len(name) == len(typed)
    return to_keys(typed).replace("o", "p").lower() == to_keys(name).replace("o", "p").lower()
