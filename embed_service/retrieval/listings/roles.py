"""Tells what a listing offers from what it only mentions.

Korean puts the head of a phrase last: 자전거 헬멧 is a helmet. That rule needs no word list. The
lexicon confirms it for common accessories, and lets it skip colours and sales talk.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby, pairwise

from embed_service.retrieval.index.keywords import ORDINARY_PROMINENCE
from embed_service.retrieval.listings.defects import DEFECT, DENIED_DEFECTS
from embed_service.retrieval.listings.lexicon import ACCESSORIES
from embed_service.retrieval.listings.nouns import head_of, is_accessory, names_a_thing
from embed_service.retrieval.listings.wanted_ads import is_a_request, offered_part
from embed_service.retrieval.text.words import WORD, Word, read


class Role(IntEnum):
    """What a word does in a listing. The index stores it as the word's prominence."""

    NOT_OFFERED = 0  # Wanted, denied, thrown in, or keyword stuffing.
    ACCESSORY_FOR = 1  # What an accessory is for.
    QUALIFIER = 2  # A common noun that narrows the next one, as in 냉장고 자석.
    BODY = ORDINARY_PROMINENCE
    MODIFIER = 4  # Elsewhere in the title ahead of its head, as a brand is.
    SUBJECT = 5  # The thing on offer.


Run = tuple[Sequence[Word], Role]

# A longer text is an article, where requests and lists of nouns are ordinary content.
LISTING_CHARS = 1_000
# This many bare nouns in a row are keyword stuffing, not a phrase.
STUFFED_NOUNS = 6
STUFFED_HASHTAGS = 4
# A shop's long title says what is on offer within this many words.
LEADING_WORDS = 3

# 15조 of a law or a contract. Before 원 or more digits, 조 is a trillion.
ARTICLE = re.compile(r"(?<![\d.,])\d{1,4} ?조(?! ?[원\d]|[각건금정치회])")
_SENTENCE = re.compile(r"[^.!?\n]+")
_CLAUSE_END = re.compile(r"[,+&/()\[\]|]|\s-\s|\s및\s|(?<=[가-힣\d])[와과랑]\s|\s(?:with|and)\s")
_COMES_WITH = re.compile(
    r"포함|증정|같이|함께|덤|서비스|있|없|교체\s?(?:완료|했|함)|성능|효율|\d\s?%"
    r"|배터리\s?(?:(?:100|[6-9]\d)(?![\da-z])|좋|양호|상태)"
)


def assign_roles(title: str, text: str) -> Iterator[Run]:
    """Runs of words whose role is known, from folded text. Later runs overrule earlier ones."""
    offered = offered_part(title)
    clauses = [clause for clause in _CLAUSE_END.split(offered) if WORD.search(clause)]
    found = [list(_clause_roles(clause)) for clause in clauses]
    if 0 < len(text) <= LISTING_CHARS:
        subjects = [run[-1] for clause in found[:1] for run, role in clause if role == Role.SUBJECT]
        if title.strip() and not offered:
            yield read(text), Role.NOT_OFFERED
        else:
            yield from _body_roles(text, any(map(is_accessory, subjects)))
    if offered != title:
        yield read(title), Role.NOT_OFFERED
    yield from sorted((run for clause in found for run in clause), key=lambda run: run[1])
    main, _, extras = offered.partition("+")
    if extras and not any(map(is_accessory, read(main))):
        # 에어팟 + 케이스 is not a listing of a case.
        yield from (([each, head_of(each)], Role.BODY) for each in read(extras) if is_accessory(each))
    if len(text) <= LISTING_CHARS:
        for denial in DENIED_DEFECTS.findall(f"{title}\n{text}"):
            yield from ((read(name), Role.NOT_OFFERED) for name in DEFECT.findall(denial))
    if own := ARTICLE.findall(title):
        # Any other article is only referred to.
        yield from ((read(cited), Role.QUALIFIER) for cited in ARTICLE.findall(text))
        yield from ((read(number), Role.SUBJECT) for number in own)


def _body_roles(text: str, of_accessory: bool) -> Iterator[Run]:
    plain: list[Word] = []
    not_offered: list[Word] = []
    for sentence in _SENTENCE.findall(text):
        words = read(sentence)
        is_not_offered = (
            is_a_request(sentence) or sentence.count("#") >= STUFFED_HASHTAGS or _is_stuffed(words)
        )
        (not_offered if is_not_offered else plain).extend(words)
    if not_offered or of_accessory:
        yield not_offered, Role.NOT_OFFERED
        yield plain, Role.ACCESSORY_FOR if of_accessory else Role.BODY


def _clause_roles(clause: str) -> Iterator[Run]:
    words = read(clause)
    if _is_stuffed(words) and not any(map(is_accessory, words)):
        yield from _pile_roles(words)
        return
    roles = [Role.SUBJECT] * len(words)
    # In English, what follows "for" is never the head.
    end = next((at for at, each in enumerate(words) if each.text == "for"), len(words))
    purposes = _purposes(words)
    things = [at for at, each in enumerate(words[:end]) if names_a_thing(each) or each.text in ACCESSORIES]
    # In 케이스 아이폰 호환, the head comes before what it fits.
    things = [at for at in things if at not in purposes or is_accessory(words[at])]
    # In 유모차 커버 포함, the cover only comes with the thing on offer.
    has_extras = bool(_COMES_WITH.search(clause))
    while has_extras and len(things) > 1 and is_accessory(words[things[-1]]):
        roles[things.pop()] = Role.NOT_OFFERED
    if things:
        last = words[things[-1]]
        yield [head_of(last)], Role.SUBJECT
        if is_accessory(last):
            roles = [Role.ACCESSORY_FOR] * len(words)
        else:
            roles[: things[-1] + 1] = _leading_roles(words[: things[-1] + 1], has_extras)
    for at in (*purposes, *range(end, len(words))):
        roles[at] = Role.SUBJECT if is_accessory(words[at]) else Role.ACCESSORY_FOR
    for role, run in groupby(zip(words, roles, strict=True), key=lambda pair: pair[1]):
        yield [each for each, _ in run], role


def _pile_roles(words: list[Word]) -> Iterator[Run]:
    """A pile of nouns has no head. Most are honest titles, so only a word said three times is distrusted."""
    said = Counter(each.text for each in words)
    for at, each in enumerate(words):
        honest = Role.MODIFIER if at < LEADING_WORDS else Role.BODY
        yield [each], Role.NOT_OFFERED if said[each.text] > 2 else honest


def _leading_roles(words: list[Word], has_extras: bool) -> list[Role]:
    """For the words up to the head."""
    # An earlier accessory may be the real head, as in 아이폰 케이스 맥세이프.
    accessory = max((at for at, each in enumerate(words) if is_accessory(each)), default=0)
    roles = [Role.QUALIFIER] * accessory
    for each, following in pairwise([*words[accessory:], head_of(words[-1])]):
        narrows = each.is_common and following.is_common and names_a_thing(following) and not has_extras
        roles.append(Role.QUALIFIER if narrows else Role.MODIFIER)
    return roles


def _purposes(words: list[Word]) -> list[int]:
    """Where the words are that say what the thing is for."""
    # 자전거용 marks one word; 아이폰 14용 and 다이슨 호환 mark all before them.
    marks = [at for at, each in enumerate(words) if each.pieces[-1] in ("용", "전용", "호환")]
    before = max((at for at in marks if len(words[at].pieces) == 1), default=0)
    return [*range(before), *marks]


def _is_stuffed(words: Sequence[Word]) -> bool:
    if len(words) < STUFFED_NOUNS and len({each.text for each in words}) == len(words):
        return False
    for bare, run in groupby(words, key=lambda each: each.kind != "inflected"):
        nouns = [each.text for each in run if names_a_thing(each)] if bare else []
        if len(nouns) >= STUFFED_NOUNS or len(nouns) - len(set(nouns)) >= 2:
            return True
    return False
