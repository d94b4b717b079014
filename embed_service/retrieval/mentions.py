"""Tells what a listing offers from what it only mentions.

Korean puts the head of a phrase last: 자전거 헬멧 is a helmet. That rule needs no word list. The
lexicon makes it firmer for common accessories, and keeps it from tripping on colours and sales talk.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby

from embed_service.retrieval.lexicon import ACCESSORIES, DESCRIPTORS
from embed_service.retrieval.words import WORD, Word, read, word


class Place(IntEnum):
    """Where a word stands in a document, from the least telling to the most."""

    ASIDE = 0  # Wanted in return, or one of a pile of keywords.
    FITTED = 1  # What an accessory is for.
    BODY = 2
    MODIFIER = 3  # In the title, ahead of another noun.
    SUBJECT = 4


Mention = tuple[Sequence[Word], Place]

# A longer text is an article, where wishes and lists of nouns are ordinary content.
LISTING_CHARS = 1_000
# This many bare nouns in a row are a pile of keywords, not a phrase.
PILE_NOUNS = 6

_ACCESSORY_ENDS = tuple(name for name in ACCESSORIES if len(name) > 2 and not name.isascii())
_DESCRIBING_ENDS = ("형", "식", "색", "용", "급")

_WANTED = re.compile(
    r"(?<![요청복추연촉강])구(?:해요|합니다|해\s?봅니다|해\s?봐요|하고\s?있|하는\s?중|해여)"
    r"|(?<![가-힣])(?:구함|급구|사요|구해)(?![가-힣])"
    r"|삽니다|살게요|사고\s?싶|찾(?:아요|습니다|고\s?있|아\s?봅니다)|매입|(?:구매|구입)\s?(?:원|희망|합니다|해요)"
    r"|(?:파실|주실|가지신|있으신|(?:판매|교환|나눔|양도)\s?하실)\s?분|필요해요|\b(?:wanted|wtb|looking for)\b"
)
_OFFERED = re.compile(
    r"팝니다|팔아요|팔고|드려요|드립니다|드리고|드림|주고|내놓\w{0,3}|(?=[(\[][^()\[\]]{6,40}[)\]])(?<=..)"
)
_IN_RETURN = r"(?:[와과랑로]|하고)\s?(?:만\s?)?(?:맞?교환|바[꾸꿔꿉꿀])"
_TITLE_WISH = re.compile(rf"[가-힣a-z]{{1,24}}[ a-z\d]{{0,12}}{_IN_RETURN}|(?:→|↔|->|=>).*")
_BODY_WISH = re.compile(
    rf"{_WANTED.pattern}|{_IN_RETURN}|원해요|원합니다|받고\s?싶|(?:희망|원하는)\s?(?:교환|물품|물건|품목)|교환\s?희망\s?[:품]|검색[용어]\s?:?"
)
_SENTENCE = re.compile(r"[^.!?\n]+")
_CLAUSE_END = re.compile(r"[,+&/()\[\]|]|\s-\s|\s및\s|(?<=[가-힣\d])[와과랑]\s|\s(?:with|and)\s")
_COMES_WITH = re.compile(r"포함|증정|같이|함께|덤|서비스|있|없|교체\s?(?:완료|했|함)|성능|효율|\d\s?%")
_MADE_FOR = re.compile(r"(?<![인\d사])용(?![가-힣])|호환")


def mentions(title: str, text: str) -> Iterator[Mention]:
    """Runs of words whose place is known, from folded text. Later runs overrule earlier ones."""
    in_title = list(_title_mentions(title))
    places = {place for _, place in in_title}
    if len(text) <= LISTING_CHARS:
        yield from _body_mentions(text, places)
    yield from in_title


def is_accessory(text: str) -> bool:
    return text in ACCESSORIES or text.endswith(_ACCESSORY_ENDS)


def names_a_thing(candidate: Word) -> bool:
    return (
        bool(candidate.nouns)
        and candidate.stem not in DESCRIPTORS
        and candidate.text not in DESCRIPTORS
        and not (len(candidate.text) > 1 and candidate.text.endswith(_DESCRIBING_ENDS))
        and not candidate.text.endswith(("니다", "요"))
    )


def asks_for_something(text: str) -> bool:
    return bool(_WANTED.search(text))


def _body_mentions(text: str, title_places: set[Place]) -> Iterator[Mention]:
    if title_places == {Place.ASIDE}:
        yield read(text), Place.ASIDE
        return
    plain: list[Word] = []
    asides: list[Word] = []
    for sentence in _SENTENCE.findall(text):
        words = read(sentence)
        (asides if _BODY_WISH.search(sentence) or _is_pile(words) else plain).extend(words)
    if asides or Place.FITTED in title_places:
        yield asides, Place.ASIDE
        yield plain, Place.FITTED if Place.FITTED in title_places else Place.BODY


def _title_mentions(title: str) -> Iterator[Mention]:
    offered = title
    if wanted := _WANTED.search(title):
        offers = list(_OFFERED.finditer(title))
        offered = title[: max((offer.end() for offer in offers if offer.end() <= wanted.start()), default=0)]
    offered = _TITLE_WISH.sub(",", offered)
    if _is_pile(read(offered)):
        offered = ""
    if offered != title:
        yield read(title), Place.ASIDE
    clauses = [clause for clause in _CLAUSE_END.split(offered) if WORD.search(clause)]
    found = [mention for clause in clauses for mention in _clause_mentions(clause)]
    yield from sorted(found, key=lambda mention: mention[1])


def _clause_mentions(clause: str) -> Iterator[Mention]:
    words = read(clause)
    things = [at for at, each in enumerate(words) if names_a_thing(each) or each.text in ACCESSORIES]
    if not things:
        yield words, Place.FITTED if _MADE_FOR.search(clause) else Place.SUBJECT
        return
    last = words[things[-1]]
    head = head_of(last)
    if is_accessory(head.stem) and _COMES_WITH.search(clause):
        yield words, Place.MODIFIER
        if len(things) > 1:
            yield words[things[-2] : things[-1]], Place.SUBJECT
        return
    yield words, Place.FITTED if is_accessory(head.stem) else Place.MODIFIER
    yield [head], Place.SUBJECT
    if made_for := _MADE_FOR.search(clause):
        yield read(clause[: made_for.start()]), Place.FITTED
    elif not is_accessory(head.stem):
        yield words[things[-1] + 1 :], Place.SUBJECT


def head_of(compound: Word) -> Word:
    """거치대 of 청소기거치대."""
    things = [noun for noun in compound.nouns if noun not in DESCRIPTORS]
    # A last syllable is more often a scrap of a name that the dictionary lacks than a noun.
    if len(compound.nouns) > 1 and things and (len(things[-1]) > 1 or things[-1] in ACCESSORIES):
        return word(things[-1])
    return compound


def _is_pile(words: Sequence[Word]) -> bool:
    for bare, run in groupby(words, key=lambda each: each.kind != "inflected"):
        nouns = [each.text for each in run if names_a_thing(each)] if bare else []
        if len(nouns) >= PILE_NOUNS or len(nouns) - len(set(nouns)) >= 2:
            return True
    return False
