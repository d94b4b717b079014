"""Reads periods, prices, rates, counts, ages, times, dates, weekdays and doses in Korean and English."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from service_kit.quantities.numerals import DIGITS, ENGLISH, NATIVE, SCALED, SINO_DIGIT, any_of, value_of
from service_kit.quantities.units import DAY, DOSE_UNITS, HOUR, MONTH, NAMED, UNITS, YEAR, Kind

__all__ = ["Kind", "Quantity", "read_quantities"]


@dataclass(frozen=True, slots=True)
class Quantity:
    start: int
    end: int
    kind: Kind
    value: float
    """In the kind's own unit, so that 2주 and 14일 have the same value."""
    number: float
    """The number as it was written: 2 for 2주."""
    unit: str = ""
    """As it was written, in lower case."""

    @property
    def is_dose(self) -> bool:
        return self.unit in DOSE_UNITS

    def follows_from(self, source: "Quantity") -> bool:
        """Whether the source says the same, or the same and more, as 오후 6시 does for 6시."""
        kinds = (self.kind, source.kind)
        if self.kind is source.kind:
            return self.value == source.value
        if Kind.NUMBER in kinds:  # A table's cell has its unit in the header.
            return self.number == source.number
        if set(kinds) == {Kind.TIME, Kind.CLOCK}:
            return self.value % 720 == source.value % 720
        return kinds == (Kind.MONTH, Kind.DATE) and self.value == source.value // 100


_MONTHS = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
    "November", "December",
]  # fmt: skip
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS, 1)}
_MONTH_NAME = f"(?-i:{any_of([*_MONTHS, *_MONTH_NUMBERS])})"
_MONTH, _DAY = "(?:1[0-2]|0?[1-9])", "(?:3[01]|[12][0-9]|0?[1-9])"
_WEEK = "월화수목금토일"
_PARTS_OF_DAY = ("오전", "아침", "새벽", "오후", "낮", "저녁", "밤")
_UNIT = f"{any_of(UNITS)}(?![a-z])"
# What may follow a unit that is also the start of other words: the 원 of 원래, the 일 of 일반.
_ENDS = (
    "(?=[^가-힣]|$|[이가은는을를의에도만과와로으면씩째간쯤치당여나라인입예였요밖뿐안내뒤후전반어]"
    "|까지|부터|마다|동안|정도|보다|짜리|미만|초과|넘|대|차)"
)
_SPACED_UNIT = f"[ -]?{_UNIT}(?:(?<![가-힣])|{_ENDS})"
_FORMS = {
    "full_date": rf"(?P<y>(?:19|20)[0-9]{{2}})[-./] ?(?P<m>{_MONTH})[-./] ?(?P<d>{_DAY})(?![0-9])",
    "part_of_a_pill": r"(?P<above>[1-3])/(?P<below>[2-8]) ?(?P<unit>알|정(?!도)|포|tablet|pill|tsp|티?스푼)",
    "date": rf"(?P<m>{_MONTH})(?:월 ?(?=[0-9]+일)|/)(?P<d>{_DAY})(?![0-9/])일?",
    "month_first": rf"(?P<m>{_MONTH_NAME})\.? (?P<d>{_DAY})(?:st|nd|rd|th)?\b",
    "day_first": rf"(?P<d>{_DAY})(?:st|nd|rd|th)? (?:of )?(?P<m>{_MONTH_NAME})\b",
    "time": (
        rf"(?!한시[라가적])(?:(?P<part>{any_of(_PARTS_OF_DAY)}) ?)?(?P<h>2[0-4]|[01]?[0-9]|{NATIVE})"
        rf"(?::(?P<min>[0-5][0-9])(?::[0-5][0-9])?(?![0-9])"
        rf"| ?시(?!간)(?:(?<=[0-9]시)|{_ENDS}|(?=경))"
        rf"(?: ?(?P<minutes>[0-5]?[0-9]|{SCALED}) ?분| ?(?P<half>반){_ENDS})?"
        rf"|(?= ?[ap]\.?m\b))(?: ?(?P<meridiem>[ap])\.?m\b)?"
    ),
    "fraction": rf"(?P<below>[1-9][0-9]?|{SINO_DIGIT}) ?분의 ?(?P<above>[1-9][0-9]?|{SINO_DIGIT})",
    "weekdays": rf"(?P<first>[{_WEEK}]) ?[~-] ?(?P<last>[{_WEEK}])(?:요일|{_ENDS})",
    "named": f"{any_of(NAMED)}(?![a-z])",
    "currency": rf"(?P<unit>[$₩]|krw|usd) ?(?P<n>{ENGLISH}|{SCALED}|{DIGITS})",
    "digits": (
        rf"(?=[0-9])(?P<n>{SCALED}(?={_SPACED_UNIT}|{_ENDS})|{ENGLISH}|{DIGITS})"
        rf"(?P<unit>{_UNIT}|{_SPACED_UNIT})?"
    ),
    # 만일, 천장, 사원, 이 분 and 한번 are words, not quantities.
    "words": (
        rf"(?!만일|만점|[천만]장|만세|천명|백분|십자|한번|세[대배포]|열[대병]|[한네]대"
        rf"|{NATIVE} ?[일년원월도정할인])"
        rf"(?P<n>{SCALED}|{NATIVE}|(?!이){SINO_DIGIT}(?= |주일|개월|년)|이(?= ?주일| ?개월| ?년)|[삼칠](?=일)"
        rf"|반(?= ?[년알]| 시간)|(?:(?:half )?an?|a couple of)(?= (?:hour|day|week|month|year|business))"
        rf"|{ENGLISH})"
        rf"(?P<unit>{_SPACED_UNIT})"
    ),
    "english": rf"(?!one\b(?! (?:hundred|thousand|million)))(?P<n>{ENGLISH})",
}
_PATTERNS = {name: re.compile(form, re.IGNORECASE | re.ASCII) for name, form in _FORMS.items()}
# Digits may follow Hangul (최대3개), but a number in words starts a word. S24 and 1:1 hold no quantity.
_FIRST_SYLLABLES = "".join({word[0] for word in (*NAMED, *_PARTS_OF_DAY) if not word.isascii()})
_NEXT = re.compile(
    r"(?:(?<![0-9a-z])(?<![0-9][.,])(?<!1:)(?!1:1(?![0-9]))(?=[0-9$₩])"
    rf"|(?<![0-9a-z가-힣])(?=[a-z{_FIRST_SYLLABLES}일이삼사오육칠팔구십백천만억한두세석네넉다여아열스서마쉰예반]))(?:"
    + "|".join(f"(?P<{name}>{re.sub(r'[(][?]P<[a-z]+>', '(?:', form)})" for name, form in _FORMS.items())
    + ")",
    re.IGNORECASE | re.ASCII,
)
_RANGE = re.compile(r" ?(?:[~∼\uff5e\u2013-]|에서|부터|to|or) ?")
_AND_A_HALF = re.compile(f" ?반{_ENDS}| and a half")
_WIDE_DIGIT = re.compile("[\uff10-\uff19]")
_BUSINESS = re.compile("영업일 ?(?:기준(?:으로)?|로) ?$")
_COMPOUND_PERIODS = {(HOUR, 60), (60, 1), (YEAR, MONTH)}


def read_quantities(text: str) -> list[Quantity]:
    """In order, and without overlaps. A range such as 3~5만 원 gives its two ends."""
    found: list[Quantity] = []
    text = _WIDE_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    for hit in _NEXT.finditer(text):
        form = hit.lastgroup or ""
        match = _PATTERNS[form].match(text, hit.start())
        if match is None or (found and hit.start() < found[-1].end):
            continue
        for quantity in _read(form, match):
            if quantity.kind is Kind.PERIOD and _BUSINESS.search(text, max(hit.start() - 12, 0), hit.start()):
                quantity = replace(quantity, kind=Kind.BUSINESS_DAYS, value=quantity.value / DAY)
            found[-1:] = _joined(found[-1], quantity, text) if found else [quantity]
    return found


def _read(form: str, match: re.Match[str]) -> Iterator[Quantity]:
    start, end = match.span()
    if form == "named":
        kind, *values = NAMED[match[0].lower()]
        # 두세 달 is a range, whose unit follows.
        unit = re.compile(_SPACED_UNIT).match(match.string, end) if kind is Kind.NUMBER else None
        if unit:
            yield _measure(start, start + 1, values[0], unit[0])
            yield _measure(start + 1, unit.end(), values[1], unit[0])
        elif kind is not Kind.NUMBER:
            yield Quantity(start, end, kind, values[0], values[0] / DAY if kind is Kind.PERIOD else values[0])
    elif form == "weekdays":
        for name in ("first", "last"):
            yield Quantity(*match.span(name), Kind.WEEKDAY, day := _WEEK.index(match[name]), day)
    elif form == "time":
        yield _time(match)
    elif form == "part_of_a_pill":
        yield _measure(start, end, int(match["above"]) / int(match["below"]), match["unit"])
    elif form == "fraction":
        percent = round(100 * value_of(match["above"]) / value_of(match["below"]), 6)
        yield Quantity(start, end, Kind.PERCENT, percent, percent)
    elif "d" in match.re.groupindex:
        if form == "full_date":
            yield Quantity(start, match.end("y"), Kind.YEAR, int(match["y"]), int(match["y"]))
            start = match.start("m")
        date = 100 * (_MONTH_NUMBERS.get(match["m"][:3]) or int(match["m"])) + int(match["d"])
        yield Quantity(start, end, Kind.DATE, date, date)
    else:
        numeral, written = match["n"].lower(), match.groupdict().get("unit") or ""
        number = 0.5 if numeral.startswith(("반", "half")) else value_of(numeral)
        number = {"a": 1, "an": 1, "a couple of": 2}.get(numeral, number)
        if written.strip() == "분" and re.fullmatch(NATIVE, numeral):
            written = "명"  # 두 분 are people.
        quantity = _measure(start, end, number, written)
        if quantity.kind is Kind.PERIOD and (half := _AND_A_HALF.match(match.string, end)):
            quantity = _measure(start, half.end(), number + 0.5, written)
        yield quantity


def _measure(start: int, end: int, number: float, written: str) -> Quantity:
    unit = written.lower().strip(" -")
    kind, size = UNITS.get(unit, (Kind.NUMBER, 1))
    if size == YEAR and kind is Kind.PERIOD and 1900 <= number < 2100:
        kind, size = Kind.YEAR, 1
    value = round(number * size, 9)
    if kind is Kind.PERIOD and value % (365 * DAY) == 0:
        value = value // (365 * DAY) * YEAR
    return Quantity(start, end, kind, value, number, unit)


def _time(match: re.Match[str]) -> Quantity:
    hour = value_of(match["h"])
    minute = 30 if match["half"] else value_of(match["min"] or match["minutes"] or "")
    part = match["part"] or (match["meridiem"] or "").lower()
    if part and hour <= 12:
        is_late = part in ("오후", "저녁", "p") or (part == "낮" and not 7 <= hour < 12)
        hour = hour % 12 + 12 * (is_late or (part == "밤" and 6 <= hour < 12))
    is_certain = part or hour > 12 or match["h"].startswith("0")
    kind, day = (Kind.TIME, 1440) if is_certain else (Kind.CLOCK, 720)
    return Quantity(*match.span(), kind, (hour * 60 + minute) % day, value_of(match["h"]))


def _joined(first: Quantity, second: Quantity, text: str) -> list[Quantity]:
    """Neighbours explain each other: 1시간 30분 is one period, and the 6 of 6~8주 is in weeks."""
    between = text[first.end : second.start]
    sizes = tuple(UNITS.get(each.unit, (None, 0))[1] for each in (first, second))
    if first.kind is second.kind is Kind.PERIOD and between in ("", " ") and sizes in _COMPOUND_PERIODS:
        return [replace(first, end=second.end, value=first.value + second.value)]
    if (first.kind, second.kind) == (Kind.TIME, Kind.CLOCK) and _RANGE.fullmatch(between):
        later = first.value + ((second.value - first.value) % 720 or 720)  # 오후 1시~3시 ends at 15:00.
        return [first, replace(second, kind=Kind.TIME, value=later % 1440)]
    if first.kind is not Kind.NUMBER or not _RANGE.fullmatch(between):
        return [first, second]
    if second.kind in (Kind.TIME, Kind.CLOCK):
        return [replace(first, kind=Kind.CLOCK, value=first.number % 12 * 60), second]
    number = first.number
    if scale := re.match(rf"{DIGITS} ?([십백천만억]+)", text[second.start : second.end]):
        scaled = number * value_of(scale[1])
        number = scaled if scaled <= second.number else number
    return [_measure(first.start, first.end, number, second.unit), second]
