"""Reads the bounds that a query sets on the price. An amount alone, as on a voucher, is no bound."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from service_kit.quantities import Kind, Quantity, read_quantities

# "About" allows this share more or less.
LEEWAY = 0.2
# Below this, digits with no unit are more often a size or a count.
LEAST_BARE = 5_000

_END = r"(?:(?:으?로|에) ?살 ?수 ?있는|짜리|인|의|로|으로|에서|에|만)?(?![가-힣a-z])"
# These are clear enough to need no space after them, as in 5만원이하이어폰.
_AFTER = {
    "$lte": rf"(?:이하|이내|안쪽|언더|까지|아래|밑|내|or less|or under){_END}|이하|이내|까지|↓|안으?로"
    r"|안 ?넘[는게]|넘지 ?않[는게]|으?로 ?살 ?수 ?있는",
    "$lt": rf"미만{_END}|미만|안 ?되는|보다 ?(?:싼|저렴한)",
    "$gte": rf"(?:이상|부터|or more|and up){_END}|이상(?! ?[없무])|↑",
    "$gt": rf"초과{_END}|넘는|보다 ?비싼",
    "band": f"대{_END}",
    "about": f"(?:정도|쯤|내외|안팎|전후|선){_END}",
}
_BEFORE = {
    "$lte": r"최대|예산은?|up to|within|<=|≤|(?<!\S)~",
    "$lt": r"under|below|less than|<",
    "$gte": r"최소|at least|>=|≥",
    "$gt": r"over|above|more than|(?<![-=])>",
}
_SUFFIXES = {name: re.compile(f" ?(?:{words})", re.IGNORECASE) for name, words in _AFTER.items()}
_PREFIXES = {
    name: re.compile(f"(?<![가-힣a-z])(?:{words}) ?$", re.IGNORECASE) for name, words in _BEFORE.items()
}
_LABEL = re.compile(r"(?<![가-힣a-z])(?:가격[은이]?|예산[은이]?|최대|최소|between) ?$", re.IGNORECASE)
_TO = re.compile(r" ?(?:[~∼〜\u2013-]|에서|부터|to|and) ?")
_RANGE_END = re.compile(f"(?: ?(?:사이|까지|이하|이내|정도|대){_END})?")
# 5만원 이상 구매 시 is a coupon's own term.
_COUPON = re.compile(" ?(?:구매|결제|주문|구입) ?(?:시|하면|할 ?때)")
_LOOK_BACK = 12


class Bounds(NamedTuple):
    start: int
    end: int
    # By the operators of a filter, such as {"$lte": 50000}.
    limits: dict[str, float]


def price_bounds(text: str) -> Iterator[Bounds]:
    amounts = [each for each in read_quantities(text) if _may_be_a_price(each, text)]
    while amounts:
        first = amounts.pop(0)
        if amounts and _is_a_range(first, amounts[0], text):
            found: Bounds | None = _range(first, amounts.pop(0), text)
        else:
            found = _single(first, text)
        if found and not _COUPON.match(text, found.end):
            label = _LABEL.search(text, max(0, found.start - _LOOK_BACK), found.start)
            yield found._replace(start=label.start()) if label else found


def _may_be_a_price(amount: Quantity, text: str) -> bool:
    if amount.kind is Kind.NUMBER:
        # With no unit, only a round sum that does not run on into a word.
        return (
            amount.value >= 1_000
            and amount.value % 1_000 == 0
            and not text[amount.end :][:1].encode().isalpha()
        )
    return amount.kind is Kind.WON


def _is_a_range(low: Quantity, high: Quantity, text: str) -> bool:
    return low.value < high.value and bool(_TO.fullmatch(text, low.end, high.start))


def _range(low: Quantity, high: Quantity, text: str) -> Bounds:
    closing = _RANGE_END.match(text, high.end)
    assert closing is not None
    upper = {"$lt": _band_end(high.value)} if "대" in closing[0] else {"$lte": high.value}
    return Bounds(low.start, closing.end(), {"$gte": low.value, **upper})


def _single(amount: Quantity, text: str) -> Bounds | None:
    value = amount.value
    # 보조배터리 20000 이상 asks for a capacity.
    is_bare = amount.kind is Kind.NUMBER and text[amount.end - 1].isdecimal()
    for name, suffix in _SUFFIXES.items():
        if (found := suffix.match(text, amount.end)) and (
            not is_bare or (name in ("$lte", "$lt") and value >= LEAST_BARE)
        ):
            limits: dict[str, dict[str, float]] = {
                "band": {"$gte": value, "$lt": _band_end(value)},
                "about": {"$gte": round(value * (1 - LEEWAY)), "$lte": round(value * (1 + LEEWAY))},
            }
            return Bounds(amount.start, found.end(), limits.get(name, {name: value}))
    for name, prefix in _PREFIXES.items():
        if found := prefix.search(text, max(0, amount.start - _LOOK_BACK), amount.start):
            return Bounds(found.start(), amount.end, {name: value})
    return None


def _band_end(value: float) -> float:
    """5만원대 ends at 6만원, 10만원대 at 20만원, and 15만원대 at 16만원."""
    digits = f"{value:.0f}"
    return value + float(10 ** (len(digits) - len(digits.rstrip("0"))))
