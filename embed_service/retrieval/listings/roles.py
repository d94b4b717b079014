"""Tells what a listing offers from what it only mentions.

Korean puts the head of a phrase last: 자전거 헬멧 is a helmet. That rule needs no word list. The
lexicon makes it firmer for common accessories, and keeps it from tripping on colours and sales talk.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby, pairwise

from embed_service.retrieval.listings.wanted_ads import is_a_wish, offered_part
from embed_service.retrieval.text.lexicon import ACCESSORIES, DESCRIPTORS
from embed_service.retrieval.text.words import Word, read, word


class Place(IntEnum):
    """Where a word stands in a document, from the least telling to the most."""

    ASIDE = 0  # Wanted in return, or one of a pile of keywords.
    FITTED = 1  # What an accessory is for.
    QUALIFIER = 2  # A common noun that narrows the next one, as in 냉장고 자석.
    BODY = 3
    MODIFIER = 4  # Elsewhere in the title ahead of its head, as a brand is.
    SUBJECT = 5


Mention = tuple[Sequence[Word], Place]

# A longer text is an article, where wishes and lists of nouns are ordinary content.
LISTING_CHARS = 1_000
# This many bare nouns in a row are a pile of keywords, not a phrase.
PILE_NOUNS = 6
PILE_HASHTAGS = 4
# How many nouns at the start of such a title still count.
LEAD_NOUNS = 3

_ACCESSORY_ENDS = tuple(name for name in ACCESSORIES if len(name) > 2 and not name.isascii())
_DESCRIBING_ENDS = ("형", "식", "색", "용", "급")

# 15조 of a law or a contract. Before 원 or more digits, 조 is a trillion.
ARTICLE = re.compile(r"(?<![\d.,])\d{1,4} ?조(?! ?[원\d]|[각건금정치회])")
_SENTENCE = re.compile(r"[^.!?\n]+")
_CLAUSE_END = re.compile(r"[,+&/()\[\]|]|\s-\s|\s및\s|(?<=[가-힣\d])[와과랑]\s|\s(?:with|and)\s")
_COMES_WITH = re.compile(r"포함|증정|같이|함께|덤|서비스|있|없|교체\s?(?:완료|했|함)|성능|효율|\d\s?%")


def mentions(title: str, text: str) -> Iterator[Mention]:
    """Runs of words whose place is known, from folded text. Later runs overrule earlier ones."""
    offered = offered_part(title)
    is_pile = _is_pile(read(offered))
    clauses = [] if is_pile else [clause for clause in _CLAUSE_END.split(offered) if read(clause)]
    found = [list(_clause_mentions(clause)) for clause in clauses]
    if len(text) <= LISTING_CHARS:
        subjects = [run[-1] for clause in found[:1] for run, place in clause if place == Place.SUBJECT]
        if title.strip() and not offered:
            yield read(text), Place.ASIDE
        else:
            yield from _body_mentions(text, any(map(is_accessory, subjects)))
    if is_pile or offered != title:
        yield read(title), Place.ASIDE
    if is_pile:
        yield _lead(read(offered)), Place.BODY
    yield from sorted((mention for clause in found for mention in clause), key=lambda mention: mention[1])
    if own := ARTICLE.findall(title):
        # Any other article is only referred to.
        yield from ((read(cited), Place.QUALIFIER) for cited in ARTICLE.findall(text))
        yield from ((read(number), Place.SUBJECT) for number in own)


def is_accessory(candidate: Word) -> bool:
    return (
        candidate.text in ACCESSORIES
        or (head := head_of(candidate).stem) in ACCESSORIES
        or head.endswith(_ACCESSORY_ENDS)
    )


def names_a_thing(candidate: Word) -> bool:
    return (
        bool(candidate.nouns)
        and candidate.stem not in DESCRIPTORS
        and candidate.text not in DESCRIPTORS
        and not (len(candidate.text) > 1 and candidate.text.endswith(_DESCRIBING_ENDS))
        and not candidate.text.endswith(("니다", "요"))
    )


def _body_mentions(text: str, of_accessory: bool) -> Iterator[Mention]:
    plain: list[Word] = []
    asides: list[Word] = []
    for sentence in _SENTENCE.findall(text):
        words = read(sentence)
        is_aside = is_a_wish(sentence) or sentence.count("#") >= PILE_HASHTAGS or _is_pile(words)
        (asides if is_aside else plain).extend(words)
    if asides or of_accessory:
        yield asides, Place.ASIDE
        yield plain, Place.FITTED if of_accessory else Place.BODY


def _clause_mentions(clause: str) -> Iterator[Mention]:
    words = read(clause)
    places = [Place.SUBJECT] * len(words)
    # In English, what follows "for" is never the head.
    end = next((at for at, each in enumerate(words) if each.text == "for"), len(words))
    things = [at for at, each in enumerate(words[:end]) if names_a_thing(each) or each.text in ACCESSORIES]
    # In 유모차 커버 포함, the cover only comes with the thing on offer.
    has_extras = bool(_COMES_WITH.search(clause))
    while has_extras and len(things) > 1 and is_accessory(words[things[-1]]):
        places[things.pop()] = Place.QUALIFIER
    if things:
        last = words[things[-1]]
        yield [head_of(last)], Place.SUBJECT
        # 밥솥 내솥만 offers only a part.
        if is_accessory(last) or (len(things) > 1 and last.text == f"{last.stem}만"):
            places = [Place.FITTED] * len(words)
        else:
            places[: things[-1] + 1] = _leading_places(words[: things[-1] + 1], has_extras)
    for at in (*_purposes(words), *range(end, len(words))):
        places[at] = Place.SUBJECT if is_accessory(words[at]) else Place.FITTED
    for place, run in groupby(zip(words, places, strict=True), key=lambda pair: pair[1]):
        yield [each for each, _ in run], place


def _leading_places(words: list[Word], has_extras: bool) -> list[Place]:
    """For the words up to the head."""
    # An earlier accessory may be the real head, as in 아이폰 케이스 맥세이프.
    accessory = max((at for at, each in enumerate(words) if is_accessory(each)), default=0)
    places = [Place.QUALIFIER] * accessory
    for each, following in pairwise([*words[accessory:], head_of(words[-1])]):
        narrows = each.is_common and following.is_common and names_a_thing(following) and not has_extras
        places.append(Place.QUALIFIER if narrows else Place.MODIFIER)
    return places


def _purposes(words: list[Word]) -> list[int]:
    """Where the words are that say what the thing is for."""
    # 자전거용 marks one word; 아이폰 14용 and 다이슨 호환 mark all before them.
    marks = [at for at, each in enumerate(words) if each.pieces[-1] in ("용", "전용", "호환")]
    before = max((at for at in marks if len(words[at].pieces) == 1), default=0)
    return [*range(before), *marks]


def head_of(compound: Word) -> Word:
    """거치대 of 청소기거치대."""
    things = [noun for noun in compound.nouns if noun not in DESCRIPTORS]
    # A last syllable is more often a scrap of a name that the dictionary lacks than a noun.
    if len(compound.nouns) > 1 and things and (len(things[-1]) > 1 or things[-1] in ACCESSORIES):
        return word(things[-1])
    # The dictionary has some compounds whole: 마우스패드 is a pad, but 아이패드 is not.
    if len(compound.stem) > 4 and compound.stem[-2:] in ACCESSORIES:
        return word(compound.stem[-2:])
    return compound


def _is_pile(words: Sequence[Word]) -> bool:
    for bare, run in groupby(words, key=lambda each: each.kind != "inflected"):
        nouns = [each.text for each in run if names_a_thing(each)] if bare else []
        if len(nouns) >= PILE_NOUNS or len(nouns) - len(set(nouns)) >= 2:
            return True
    return False


def _lead(pile: list[Word]) -> list[Word]:
    """A shop's long title is a pile too. Either kind starts with what is on offer."""
    things = [at for at, each in enumerate(pile) if names_a_thing(each)][:LEAD_NOUNS]
    lead, rest = pile[: things[-1] + 1], pile[things[-1] + 1 :]
    return list(filter(is_accessory, lead)) or (lead[:1] if lead[-1] in rest else lead)
