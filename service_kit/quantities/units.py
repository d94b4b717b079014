"""The units and number words that `quantities` knows."""

from enum import StrEnum

HOUR = 3_600
DAY = 24 * HOUR
# As policies count them: 3개월 is 90일, and 1년 is 12개월.
MONTH = 30 * DAY
YEAR = 12 * MONTH


class Kind(StrEnum):
    NUMBER = "number"  # No unit was given.
    WON = "won"
    DOLLARS = "dollars"
    POINTS = "points"
    PERCENT = "percent"
    COUNT = "count"
    AGE = "age"
    PERIOD = "period"  # In seconds.
    BUSINESS_DAYS = "business days"
    TIME = "time"  # In minutes since midnight.
    CLOCK = "clock"  # In minutes since twelve, morning or evening.
    DATE = "date"  # 1224 is 24 December.
    MONTH = "month"
    YEAR = "year"
    WEEKDAY = "weekday"  # Monday is 0.
    MASS = "mass"  # In grams.
    VOLUME = "volume"  # In millilitres.
    LENGTH = "length"  # In metres.
    DATA = "data"  # In megabytes.
    DEGREES = "degrees"
    PILLS = "pills"
    DROPS = "drops"
    SPOONS = "spoons"
    INTERNATIONAL_UNITS = "international units"


_SPELLINGS: list[tuple[Kind, float, str]] = [
    (Kind.WON, 1, "원,won,krw,₩"),
    (Kind.DOLLARS, 1, "달러,dollar,dollars,usd,$"),
    (Kind.POINTS, 1, "포인트,점,point,points"),
    (Kind.PERCENT, 1, "%,%p,\uff05,퍼센트,percent,per cent"),
    (Kind.PERCENT, 10, "할"),
    (Kind.COUNT, 1, "개,번,회,차,차례,명,인,사람,곳,군데,건,장,매,가지,마리,대,권,벌,병,배,자,글자,끼,times"),
    (Kind.AGE, 1, "세,살,years old,year old,year-old,year-olds,years of age"),
    (Kind.PERIOD, 1, "초,second,seconds"),
    (Kind.PERIOD, 60, "분,minute,minutes,min"),
    (Kind.PERIOD, HOUR, "시간,hour,hours"),
    (Kind.PERIOD, DAY, "일,day,days,calendar days"),
    (Kind.PERIOD, 7 * DAY, "주,주일,week,weeks"),
    (Kind.PERIOD, MONTH, "개월,달,month,months"),
    (Kind.PERIOD, YEAR, "년,year,years"),
    (Kind.BUSINESS_DAYS, 1, "영업일,business day,business days,working day,working days"),
    (Kind.MONTH, 1, "월"),
    (Kind.MASS, 1e-6, "mcg,µg,μg,㎍,마이크로그램"),
    (Kind.MASS, 1e-3, "mg,㎎,밀리그램,milligram,milligrams"),
    (Kind.MASS, 1, "g,그램,gram,grams"),
    (Kind.MASS, 1e3, "kg,㎏,킬로,키로,킬로그램,kilo,kilos,kilogram,kilograms"),
    (Kind.VOLUME, 1, "ml,㎖,cc,씨씨,밀리리터,milliliters,millilitres"),
    (Kind.VOLUME, 1e3, "l,리터,liter,liters,litre,litres"),
    (Kind.LENGTH, 1e-3, "mm,밀리미터"),
    (Kind.LENGTH, 1e-2, "cm,㎝,센티,센치,센티미터"),
    (Kind.LENGTH, 0.0254, "인치,inch,inches"),
    (Kind.LENGTH, 1, "m,미터,meters,metres"),
    (Kind.LENGTH, 1e3, "km,㎞,킬로미터,kilometers,kilometres"),
    (Kind.DATA, 1, "mb,메가"),
    (Kind.DATA, 1024, "gb,기가"),
    (Kind.DATA, 1024**2, "tb,테라"),
    (Kind.DEGREES, 1, "도,℃,°c,degrees"),
    (Kind.PILLS, 1, "알,정,캡슐,포,tablet,tablets,pill,pills,capsule,capsules"),
    (Kind.DROPS, 1, "방울,drop,drops"),
    (Kind.SPOONS, 1, "티스푼,작은술,teaspoon,teaspoons,tsp"),
    (Kind.SPOONS, 3, "스푼,숟가락,숟갈,큰술,tablespoon,tablespoons,tbsp"),
    (Kind.INTERNATIONAL_UNITS, 1, "iu"),
]
UNITS = {unit: (kind, size) for kind, size, units in _SPELLINGS for unit in units.split(",")}
_DOSES = (Kind.PILLS, Kind.DROPS, Kind.SPOONS, Kind.INTERNATIONAL_UNITS)
DOSE_UNITS = frozenset(
    unit
    for unit, (kind, size) in UNITS.items()
    if kind in _DOSES or (kind is Kind.MASS and size < 1) or (kind is Kind.VOLUME and size == 1)
)

_DAYS = {
    "하루": 1, "이틀": 2, "사흘": 3, "나흘": 4, "닷새": 5, "엿새": 6, "열흘": 10, "보름": 15, "fortnight": 14,
    "열하루": 11, "열이틀": 12, "열사흘": 13, "열나흘": 14, "열닷새": 15, "사나흘": 3.5,
}  # fmt: skip
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
# Words that are a whole quantity. A NUMBER is a rough one, with its two ends.
NAMED: dict[str, tuple[Kind, *tuple[float, ...]]] = {
    **{word: (Kind.PERIOD, days * DAY) for word, days in _DAYS.items()},
    **{f"{day}요일": (Kind.WEEKDAY, number) for number, day in enumerate("월화수목금토일")},
    **{day + s: (Kind.WEEKDAY, number) for number, day in enumerate(_WEEKDAYS) for s in ("", "s")},
    **dict.fromkeys(["정오", "noon"], (Kind.TIME, 720)),
    **dict.fromkeys(["자정", "midnight"], (Kind.TIME, 0)),
    **dict.fromkeys(["절반", "반값", "반액", "half of", "half the"], (Kind.PERCENT, 50)),
    # By itself, "once" mostly means "as soon as".
    **dict.fromkeys(["only once", "once per", "once every", "한번만"], (Kind.COUNT, 1)),
    "twice": (Kind.COUNT, 2),
    "a dozen": (Kind.COUNT, 12),
    "이삼": (Kind.NUMBER, 2, 3),
    "삼사": (Kind.NUMBER, 3, 4),
    "한두": (Kind.NUMBER, 1, 2),
    "두세": (Kind.NUMBER, 2, 3),
    "서너": (Kind.NUMBER, 3, 4),
    "대여섯": (Kind.NUMBER, 5, 6),
}
