"""What kind of thing a word names."""

from functools import lru_cache

from embed_service.retrieval.listings.lexicon import ACCESSORIES, DESCRIPTORS
from embed_service.retrieval.text.words import CACHED_WORDS, Word, word

_ACCESSORY_ENDS = tuple(name for name in ACCESSORIES if len(name) > 2 and not name.isascii())
_GOODS = ("쇼케이스", "슈트케이스", "보조배터리")
_DESCRIBING_ENDS = ("형", "식", "색", "용", "급")


def is_accessory(candidate: Word) -> bool:
    return _is_accessory(candidate.text)


@lru_cache(CACHED_WORDS)
def _is_accessory(text: str) -> bool:
    candidate = word(text)
    head = head_of(candidate).stem
    is_listed = candidate.text in ACCESSORIES or head in ACCESSORIES or head.endswith(_ACCESSORY_ENDS)
    return is_listed and not candidate.stem.endswith(_GOODS)


def names_a_thing(candidate: Word) -> bool:
    return _names_a_thing(candidate.text)


@lru_cache(CACHED_WORDS)
def _names_a_thing(text: str) -> bool:
    candidate = word(text)
    return (
        bool(candidate.nouns)
        and candidate.stem not in DESCRIPTORS
        and candidate.text not in DESCRIPTORS
        and not (len(candidate.text) > 1 and candidate.text.endswith(_DESCRIBING_ENDS))
        and not candidate.text.endswith(("니다", "요"))
    )


def head_of(compound: Word) -> Word:
    """The noun that says what a compound is: 거치대 in 청소기거치대."""
    things = [noun for noun in compound.nouns if noun not in DESCRIPTORS]
    # A last syllable is more often part of a name that the dictionary lacks than a noun.
    if len(compound.nouns) > 1 and things and (len(things[-1]) > 1 or things[-1] in ACCESSORIES):
        return word(things[-1])
    # The dictionary has some compounds whole: 마우스패드 is a pad, but 아이패드 is not.
    if len(compound.stem) > 4 and compound.stem[-2:] in ACCESSORIES:
        return word(compound.stem[-2:])
    return compound
