"""The parts of a shopper's query that are to be obeyed rather than searched for."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from embed_service.retrieval.index.arrays import Mask
from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.listings.defects import DEFECT, DENIED_DEFECTS, FAULTY
from embed_service.retrieval.listings.nouns import head_of, is_accessory
from embed_service.retrieval.listings.roles import Role
from embed_service.retrieval.query.prices import price_bounds
from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.text.passages import readable
from embed_service.retrieval.text.words import fold, read, spelling, terms

PRICE_KEY = "price"
MOST_CONDITIONS = 8
# A longer query is a description, not a request with conditions.
LONGEST_QUERY = 200

_MAY_HAVE_AN_AMOUNT = re.compile(r"\d{3}|\d ?원|[십백천만억]|won", re.IGNORECASE)
_THING = r"[가-힣A-Za-z\d+]{1,24}"
_ONE = "(?:거|것|건|제품|상품)[은는]?"
_EXCEPT = " ?(?:(?:말[고구]|빼[고구]|제외(?:하고|한)?|아닌)[요는]?(?![가-힣])|(?:말고|빼고)(?=[가-힣]{2}))"
_EXCLUSION = re.compile(
    rf"(?<![가-힣A-Za-z\d])((?:{_THING}(?:/|(?:이?랑|이나|하고) )){{0,4}}{_THING}?)"
    rf"(?: {_ONE})?{_EXCEPT}"
)
_EXCEPT_DEFECTIVE = re.compile(rf"(?:{DEFECT.pattern})[이가]? ?(?:난|된|한|있는) ?{_ONE}{_EXCEPT}")
_NOT_BROKEN = re.compile(r"(?<![가-힣])안 ?(?:고장 ?난|깨진)|깨지지 ?않은")
# What is left of a sentence such as 5만원 이하면 좋겠어요.
_REQUEST = re.compile(
    r"(?:^이?면 |(?<!\S))(?:좋겠|찾아|찾고 ?있|보여 ?[줘주]|추천|있나요|있을까)[가-힣]{0,4}(?: 주세요)?\W*$"
)
_EMPTY_BRACKETS = re.compile(r"[(\[] *[)\]]")
_AND = re.compile(r"/|(?:이?랑|이나|하고) ")


class Condition(NamedTuple):
    # As it was typed.
    text: str
    # A filter on the price, or else a word that results must not be about.
    where: dict[str, Any] | None = None
    without: str = ""


# Where it stands in the query, and what it says.
Found = tuple[int, int, list[Condition]]


def read_conditions(typed: str) -> tuple[str, list[Condition]]:
    """The query without its conditions, which may leave nothing; and the conditions."""
    if len(typed) > LONGEST_QUERY:
        return typed, []
    text = readable(typed)
    conditions: list[Condition] = []
    rest, done = [], 0
    for start, end, found in sorted(
        [*_prices(text), *_defects(text), *_exclusions(text)], key=lambda each: each[0]
    ):
        if start >= done and len(conditions) < MOST_CONDITIONS:
            conditions += found
            rest.append(text[done:start])
            done = end
    left = _EMPTY_BRACKETS.sub("", " ".join([*rest, _REQUEST.sub("", text[done:])]))
    return " ".join(left.split()).strip(" ,") if conditions else typed, conditions


def _prices(text: str) -> Iterator[Found]:
    for start, end, limits in price_bounds(text) if _MAY_HAVE_AN_AMOUNT.search(text) else ():
        each = [{PRICE_KEY: {operator: value}} for operator, value in limits.items()]
        yield start, end, [Condition(text[start:end], each[0] if len(each) == 1 else {"$and": each})]


def _defects(text: str) -> Iterator[Found]:
    """Only a defect is ruled out by 없는: 날개 없는 선풍기 is the name of a thing."""
    for found in (*DENIED_DEFECTS.finditer(text), *_EXCEPT_DEFECTIVE.finditer(text)):
        yield *found.span(), [Condition(found[0], without=name) for name in DEFECT.findall(found[0])]
    for found in _NOT_BROKEN.finditer(text):
        yield *found.span(), [Condition(found[0], without="고장" if "고장" in found[0] else "파손")]


def _exclusions(text: str) -> Iterator[Found]:
    for found in _EXCLUSION.finditer(text):
        start = found.start()
        names = [_without_particle(name) for name in _AND.split(found[1])]
        first = read(fold(names[0]))
        # 에어팟케이스 말고 still asks for 에어팟.
        if len(first) == 1 and is_accessory(first[0]) and start == 0 and found.end() == len(text.rstrip()):
            head = head_of(first[0]).text
            start, names[0] = max(0, names[0].rfind(head)), head
        # 유선 이어폰 말고 무선 이어폰 rules out only 유선 이어폰.
        elif names[0] in text[found.end() :] and (before := text[:start].split()):
            start, names[0] = text.rindex(before[-1], 0, start), f"{before[-1]} {names[0]}"
        if all(read(fold(name)) for name in names):
            yield start, found.end(), [Condition(text[start : found.end()], without=name) for name in names]


def _without_particle(name: str) -> str:
    if len(name) > 1 and name[-1] in "은는을를이가만" and (words := read(fold(name))):
        return name[:-1] if words[-1].stem != words[-1].text or len(words[-1].text) == 1 else name
    return name


def ruled_out(condition: Condition, index: KeywordIndex, synonyms: Synonyms) -> Mask:
    """The rows that are about `condition.without`. Those that deny it or only throw it in are not."""
    name = fold(condition.without)
    names = {name, *synonyms.by_key.get(name, ()), *index.in_other_script(name)}
    is_defect = bool(DEFECT.fullmatch(name))
    dropped = np.zeros(len(index.lengths), bool)
    for each in names | (FAULTY if name in FAULTY else set()):
        words = read(each)
        found = index.holding(terms(words) if len(words) > 1 else spelling(words))
        # A defect counts wherever it is admitted, and a thing only in the title.
        counts = (found.prominence != Role.NOT_OFFERED) & (is_defect | (found.prominence != Role.BODY))
        dropped[found.rows[counts]] = True
    return dropped
