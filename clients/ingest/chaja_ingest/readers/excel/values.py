"""What both of Excel's formats share: number formats, struck text, merged cells and hidden rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900, from_excel

from chaja_ingest.content import Sheet
from chaja_ingest.marks import is_marked

# Built-in formats, such as `2024년 3월 1일`, that only East Asian Excel defines and no file spells out.
_EAST_ASIAN_DATES = frozenset((*range(27, 37), *range(50, 59)))
_LAST_DATE = 2_958_465


@dataclass(frozen=True, slots=True)
class Style:
    number_format: str = ""
    is_date: bool = False
    struck: bool = False
    from_1904: bool = False

    @classmethod
    def of(cls, format_id: int, number_format: str | None, *, struck: bool, from_1904: bool) -> Self:
        number_format = number_format or BUILTIN_FORMATS.get(format_id, "")
        is_date = format_id in _EAST_ASIAN_DATES or is_date_format(number_format)
        return cls(number_format, is_date, struck, from_1904)

    def number(self, value: float) -> Any:
        if self.struck:
            return None
        if self.is_date and 0 <= value <= _LAST_DATE:
            epoch = CALENDAR_MAC_1904 if self.from_1904 else CALENDAR_WINDOWS_1900
            return from_excel(value, epoch, timedelta=is_timedelta_format(self.number_format))
        if self.number_format.endswith("%"):
            return f"{value * 100:g}%"
        if self.number_format.startswith("00") and re.fullmatch("0+", self.number_format):
            return f"{value:0{len(self.number_format)}.0f}"
        return int(value) if value.is_integer() else value

    def text(self, runs: list[tuple[str, bool | None]]) -> str | None:
        """Each run says whether it is struck, or None to follow the cell. A struck mark still counts."""
        if len(runs) == 1 and not (self.struck or runs[0][1]):
            return runs[0][0] or None
        whole = "".join([text for text, _ in runs])
        live = "".join([text for text, struck in runs if not (self.struck if struck is None else struck)])
        return (whole if live == whole or is_marked(whole) else live) or None


def fill(
    sheet: Sheet,
    rows: dict[int, dict[int, Any]],
    merged: Iterable[tuple[int, int, int]],
    hidden_rows: set[int],
) -> Sheet:
    """`rows` holds the values by row number and column. `merged` is (first row, last row, column)."""
    for first, last, column in merged:
        if (value := rows.get(first, {}).get(column)) is not None:
            for number in range(first + 1, last + 1):
                if number not in rows:
                    break
                rows[number][column] = value
    filled = {number: row for number, row in sorted(rows.items()) if row}
    sheet.rows = [
        (number, list(map(row.get, range(max(row) + 1))))
        for number, row in filled.items()
        if number not in hidden_rows
    ]
    sheet.hidden_rows = len(filled) - len(sheet.rows)
    sheet.after_blank = {number for number in filled if number - 1 not in filled}
    return sheet
