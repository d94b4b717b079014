"""Numbers in digits and in Korean or English words: the patterns that find them, and their values."""

import re
from collections.abc import Iterable


def any_of(words: Iterable[str]) -> str:
    """A pattern that tries the longest word first."""
    return "(?:" + "|".join(map(re.escape, sorted(words, key=len, reverse=True))) + ")"


def _counting(words: str, step: int = 1) -> dict[str, int]:
    return {word: place * step for place, word in enumerate(words.split(), 1)}


_SINO_DIGITS = "일이삼사오육칠팔구"
_SCALES = {"십": 10, "백": 100, "천": 1_000, "만": 10_000, "억": 100_000_000}
_NATIVE_ONES = _counting("한 두 세 네 다섯 여섯 일곱 여덟 아홉") | {"석": 3, "넉": 4}
_NATIVE_TENS = _counting("열 스물 서른 마흔 쉰 예순 일흔 여든 아흔", step=10) | {"스무": 20}
_ENGLISH_ONES = _counting(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_ENGLISH_TENS = _counting("ten twenty thirty forty fifty sixty seventy eighty ninety", step=10)
_ENGLISH_SCALES = {"hundred": 100, "thousand": 1_000, "million": 1_000_000, "billion": 1_000_000_000}
_VALUES = {
    **{digit: value for value, digit in enumerate(_SINO_DIGITS, 1)},
    **_NATIVE_ONES,
    **_NATIVE_TENS,
    **_ENGLISH_ONES,
    **_ENGLISH_TENS,
}

# Every repetition is bounded, so a search takes linear time.
DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,4}|[0-9]{1,15})(?:\.[0-9]{1,4})?(?![0-9])"
_TERM = rf"(?:{DIGITS} ?|[{_SINO_DIGITS}])?(?:[십백천][만억]?|[만억])"
# 3만 5천, 삼천오백 or 2만 500원. In 5만 3개 and 만 14세 the last digits are another number.
SCALED = rf"{_TERM}(?: ?{_TERM}){{0,5}}(?:[{_SINO_DIGITS}]|{DIGITS}| {DIGITS}(?= ?원))?"
SINO_DIGIT = f"[{_SINO_DIGITS}]"
NATIVE = f"(?:{any_of(_NATIVE_TENS)}(?: ?{any_of(_NATIVE_ONES)})?|{any_of(_NATIVE_ONES)})"
_BELOW_100 = rf"(?:{any_of(_ENGLISH_TENS)}(?:[ -]{any_of(_ENGLISH_ONES)})?|{any_of(_ENGLISH_ONES)})\b"
_ENGLISH_SCALE = rf"(?: {any_of(_ENGLISH_SCALES)}\b){{1,2}}"
ENGLISH = (
    rf"(?:(?:{_BELOW_100}|{DIGITS}|a){_ENGLISH_SCALE}(?: (?:and )?{_BELOW_100}(?:{_ENGLISH_SCALE})?){{0,3}}"
    rf"|{_BELOW_100})"
)

_ALL_SCALES = _SCALES | _ENGLISH_SCALES
_PART = re.compile(f"{DIGITS}|{any_of([*_VALUES, *_ALL_SCALES])}")


def value_of(numeral: str) -> float:
    """The value of what one of the patterns above matched."""
    total = group = pending = 0.0
    for part in _PART.findall(numeral.lower()):
        scale = _ALL_SCALES.get(part)
        if scale is None:
            pending += _VALUES.get(part) or float(part.replace(",", ""))
        elif part in ("십", "백", "천", "hundred"):
            group, pending = group + (pending or 1) * scale, 0
        else:
            total, group, pending = total + (group + pending or 1) * scale, 0, 0
    return total + group + pending
