"""A cell's value as text, or as metadata that filters can compare."""

import datetime
import math
import re
from typing import Any

from chaja.structs import EXACT_INTEGERS
from chaja_ingest.comments import without_comments
from chaja_ingest.content import split_lines
from chaja_ingest.errors import FileError
from chaja_ingest.marks import is_marked
from chaja_ingest.readers.html import html_lines
from chaja_ingest.text import tidy
from service_kit.text import normalize

_HTML = re.compile(r"</(?:p|div|li|span|td|h\d|b|strong|a|font)>|<(?:br|img)\b", re.IGNORECASE)
_NUMBER = re.compile(
    r"[₩\\$]? ?([-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+(?:E[-+]\d\d)?)?) ?원?", re.ASCII
)
# Codes and phone numbers, which would lose digits, and European notation, in which 1.500 is 1500.
_NOT_A_NUMBER = re.compile(r"[0+]\d+|\d{16,}|[\d.]{1,20},\d\d?|\d{1,3}(?:\.\d{3}){2,}")
_DATE = re.compile(r"(\d{4})[-./년] ?(\d\d?)[-./월] ?(\d\d?)[.일]?")
_DATE_COLUMN = re.compile(
    r"(?:날짜|일자|일시|기한|[가-힣]{2}일|(?<![a-z])[Dd]ate|Date|DATE|_at) ?(?:\(.*\))?$"
)
_EXCEL_EPOCH = datetime.datetime(1899, 12, 30)
# The years 1970 to 2099.
_FIRST_SERIAL, _LAST_SERIAL = 25_569, 73_051
# What Excel and pandas write for a value that they could not work out.
_NO_VALUE = frozenset(
    ("#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "NaN", "nan", "NaT")
)
# Dates with the year last, and numbers grouped by spaces or with a decimal comma.
_FOREIGN = re.compile(
    r"\d\d?[-./ ](?:\d\d?|[A-Z][a-z]{2})[-./ ]\d{4}|[1-9]\d{0,2}( \d{3})+|[\d. ]{1,20},\d\d?"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def as_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case str() if "<" not in value and value.isprintable():
            return tidy(value)
        case str():
            if _SURROGATE.search(value):
                raise FileError(
                    "the text holds half of a surrogate pair, such as an emoji that was cut in two"
                )
            lines = html_lines(value.replace("\n", "<br>")) if _HTML.search(value) else split_lines(value)
            return "\n".join(line.text for line in without_comments(lines))
        case float() if value.is_integer():
            return str(int(value))
        case datetime.datetime():
            return value.isoformat().removesuffix("T00:00:00")
        case list():
            return "\n".join(filter(None, map(as_text, value)))
        case dict():
            # JSON-LD's `@type`, and the key of a wrapper such as {"rendered": ...}, say nothing.
            texts = {key: as_text(each) for key, each in _public(value).items() if not key.startswith("@")}
            if texts.keys() <= {"text", "rendered", "html"}:
                return next(iter(texts.values()), "")
            return "\n".join(f"{key}: {text}" for key, text in texts.items())
        case _:
            return str(value)


def as_json(value: Any) -> Any:
    """Keeps the value's type, where the wire can carry it."""
    if isinstance(value, str):
        return tidy(value) if "<" not in value and value.isprintable() else as_text(value)
    if isinstance(value, list):
        return [as_json(each) for each in value]
    if isinstance(value, dict):
        return {key: as_json(each) for key, each in _public(value).items()}
    if value is None or (isinstance(value, int | float) and abs(value) < EXACT_INTEGERS):
        return value
    return None if isinstance(value, float) and not math.isfinite(value) else as_text(value)


def _public(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if not is_marked(key)}


def typed_column(name: str, values: list[Any]) -> list[Any]:
    """Reads `12,000원`, `TRUE` and `2024. 3. 1.` as a sheet's author meant them."""
    values = [None if isinstance(value, str) and value in _NO_VALUE else value for value in values]
    if any(isinstance(value, str) and _NOT_A_NUMBER.fullmatch(value) for value in values):
        return [as_text(value) for value in values]
    values = [_typed(value) if isinstance(value, str) else value for value in values]
    return [_date(value) for value in values] if _DATE_COLUMN.search(name) else values


def foreign_notation(values: list[Any]) -> str:
    """A date or a number that stays text, since it could be read in two ways."""
    return next((each for each in values if isinstance(each, str) and _FOREIGN.fullmatch(each)), "")


def _date(value: Any) -> Any:
    """A date that lost its format is a count of days."""
    if type(value) not in (int, float) or not _FIRST_SERIAL <= value < _LAST_SERIAL:
        return value
    return as_text(_EXCEL_EPOCH + datetime.timedelta(seconds=round(value * 86_400)))


def _typed(text: str) -> Any:
    if len(text) < 16 and text.isascii() and text.isdigit():
        return int(text)
    if len(text) < 24 and (found := _NUMBER.fullmatch(normalize("NFKC", text))):
        number = float(found[1].replace(",", ""))
        return text if abs(number) >= EXACT_INTEGERS else int(number) if number.is_integer() else number
    if date := _DATE.fullmatch(text):
        return f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}"
    return {"true": True, "false": False}.get(text.lower(), text)
