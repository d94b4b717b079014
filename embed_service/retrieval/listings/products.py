"""Reads the product that a query names, if it names one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from embed_service.retrieval.listings.lexicon import DESCRIPTORS, VARIANTS
from embed_service.retrieval.listings.nouns import head_of, is_accessory, names_a_thing
from embed_service.retrieval.listings.roles import ARTICLE
from embed_service.retrieval.listings.wanted_ads import is_wanted_ad
from embed_service.retrieval.text.words import Word, gaps, read, spelling, terms

# Up to this many words can be the name of a thing. More make a sentence.
NAME_WORDS = 5
CITING_WORDS = 8

_SENTENCE_END = re.compile(r"(?:[요까죠야줘?]|니다)\W*$")
_SELLING = ("팔아요", "팝니다", "교환해요")
_VARIANT_WORDS = {part for names in VARIANTS for name in names for part in name.split()}


class Product(NamedTuple):
    # The terms of its head noun, and of its model number. One of the two may be empty.
    head: list[int]
    model: list[int]
    is_accessory: bool = False
    # The terms of each variant of the model that was not asked for, as 13 미니 is for 아이폰 13.
    variants: Sequence[list[int]] = ()
    # An article of a law is looked up like a product: the section that is it beats those that cite it.
    is_article: bool = False


def article_cited(folded: str) -> Product | None:
    """The one article of a law or a contract that a query cites, by the term that joins 15 to 조."""
    cited = ARTICLE.findall(folded)
    # A long question that mentions an article in passing is about its other words.
    is_about_it = len(cited) == 1 and len(folded.split()) <= CITING_WORDS
    return Product(gaps(read(cited[0])), [], is_article=True) if is_about_it else None


def product_named(text: str, words: Sequence[Word]) -> Product | None:
    if not _is_a_name(text, words):
        return None
    head, model = _head_terms(words), _model_terms(words)
    if not head and not model:
        return None
    return Product(head, model, any(map(is_accessory, words)), _other_variants(words) if model else ())


def _is_a_name(text: str, words: Sequence[Word]) -> bool:
    if not words or len(text.split()) > NAME_WORDS or is_wanted_ad(text) or ends_like_a_sentence(text):
        return False
    return len(words) == 1 or not any(map(_is_grammar, words))


def _is_grammar(each: Word) -> bool:
    if each.kind == "latin":
        return len(each.text) > 1 and not each.content
    return each.is_verb and each.text not in _SELLING


def ends_like_a_sentence(text: str) -> bool:
    *rest, last = text.split() or [""]
    return bool(rest and _SENTENCE_END.search(last[-20:])) and last not in _SELLING


def _head_terms(words: Sequence[Word]) -> list[int]:
    things = [each for each in words if names_a_thing(each)]
    # English too ends on its head, but a short word is more often a variant or part of a model number.
    things = things or [
        each for each in words if each.kind == "latin" and len(each.text) > 5 and each.text not in DESCRIPTORS
    ]
    things = things or [each for each in words if each.kind != "number" and len(each.text) > 1][:1]
    accessories = [each for each in words if is_accessory(each)]
    if not things:
        return []
    return spelling([head_of((accessories or things)[-1])])


def _model_terms(words: Sequence[Word]) -> list[int]:
    """Each number, with the letters on either side of it, and any variant."""
    found = []
    for at, each in enumerate(words):
        if each.kind == "number":
            before = [other for other in words[max(0, at - 1) : at] if other.kind == "latin"]
            after = [other for other in words[at + 1 : at + 2] if other.kind == "latin"]
            found += terms([*before, each, *after])
    return found and found + spelling([each for each in words if each.text in _VARIANT_WORDS])


def _other_variants(words: Sequence[Word]) -> list[list[int]]:
    number = next(each for each in words if each.kind == "number")
    # Shoppers mix the scripts, as in 15 pro 맥스.
    said = "".join(each.text for each in words).replace("max", "맥스").replace("pro", "프로")
    unsaid = (names for names in VARIANTS if not any(name in said for name in names))
    variants = (read(name) for names in unsaid for name in names)
    return [[*gaps([number, variant[0]]), *spelling(variant)] for variant in variants]
