"""Figures in a reply that nothing Claude was sent can account for."""

import re
from collections.abc import Sequence
from functools import cached_property

from orchestrator.pipeline.evidence.retriever import Section
from orchestrator.pipeline.turn import TurnInput
from orchestrator.text import squash

# A period, a price or a rate.
_FIGURE = re.compile(
    r"(?<![\d,.])\d[\d,.]{0,15}(?:%|[만천]?원|영업일|일|시|분|주|개월|달|년|회|건|day|hour|minute|week|month|year|won)"
    r"|[$₩]\d[\d,]{0,15}"
)
_UNITS = {"": 1, "백": 100, "천": 1_000, "만": 10_000, "억": 100_000_000}
_PART = re.compile(r"(\d+(?:\.\d+)?)([백천]?)([만억]?)")
_DIGITS = r"\d{1,12}(?:,\d{3}){0,4}(?:\.\d{1,4})?"
# 3,500 or 1만 5천.
_AMOUNT = rf"(?<!\d)(?:{_DIGITS} ?[백천만억]{{1,2}} ?){{0,3}}{_DIGITS} ?[백천만억]{{0,2}}"
_PRICE = re.compile(rf"({_AMOUNT}) ?(?:원|won\b)|[$₩]({_AMOUNT})")
# From a rate, or an amount in words, a price may follow in too many ways to check.
_OPEN_ENDED = re.compile(r"%|퍼센트|분의 ?\d|절반|반액|(?<![\d백천])(?<!\d )[십백천만억] ?원")
_UNFINISHED = re.compile(r"[$₩\d][\d,. 백천만억]{0,40}$")
_MOST_TIMES = 12


def adds_a_figure(answer: str, asked: TurnInput) -> bool:
    """The answer names a period, a price or a rate that the conversation has not."""
    return not set(_FIGURE.findall(squash(answer))) <= set(_FIGURE.findall(squash(_conversation(asked))))


def without_unfinished_price(answer: str) -> str:
    return _UNFINISHED.sub("", answer)


class PriceCheck:
    """Only prices are checked: a period has too many right forms, such as 2주 for 14일, or a date."""

    def __init__(self, sections: Sequence[Section], asked: TurnInput) -> None:
        self._sections = sections
        self._asked = asked

    def is_invented(self, answer: str, quotes: Sequence[str]) -> bool:
        new = {price for price in _prices(answer) if price and price not in self._stated}
        if not new:
            return False
        said = " / ".join([self._asked.summary, *self._asked.earlier, self._asked.message])
        quoted = " / ".join(quotes)
        # The user's own amount, too, can be worked on in any way.
        if _prices(said) or _OPEN_ENDED.search(f"{quoted} / {said}"):
            return False
        terms = {0.0, *_amounts(quoted)}
        times = {*range(1, _MOST_TIMES + 1), *_amounts(said)}
        bases = {term * each for term in terms for each in times} | {a + b for a in terms for b in terms}
        extras = terms | _prices(self._sent)
        return any(
            bases.isdisjoint(price + sign * extra for extra in extras for sign in (1, -1)) for price in new
        )

    @cached_property
    def _sent(self) -> str:
        texts = (f"{section.title} / {section.text}" for section in self._sections)
        return " / ".join([*texts, _conversation(self._asked), str(self._asked.profile)])

    @cached_property
    def _stated(self) -> set[float]:
        return _amounts(self._sent)


def _conversation(asked: TurnInput) -> str:
    return " / ".join([asked.summary, asked.message, *(each.content for each in asked.history)])


def _prices(text: str) -> set[float]:
    return {_value(before or after) for before, after in _PRICE.findall(text)}


def _amounts(text: str) -> set[float]:
    return {_value(each) for pattern in (_AMOUNT, _DIGITS) for each in re.findall(pattern, text)}


def _value(amount: str) -> float:
    total = group = 0.0
    for digits, small, large in _PART.findall(re.sub("[, ]", "", amount)):
        group += float(digits) * _UNITS[small]
        if large:
            total, group = total + group * _UNITS[large], 0
    return total + group
