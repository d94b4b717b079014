"""An Excel workbook's values, with what is hidden marked as such."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.worksheet.worksheet import Worksheet

from chaja_ingest.content import Content, Sheet
from chaja_ingest.marks import is_marked
from chaja_ingest.readers.containers import open_archive

# About the least that a stored cell takes in a sheet's XML.
_CELL_BYTES = 20


def read(data: bytes) -> Content:
    members = open_archive(data).infolist()
    most_cells = sum(each.file_size for each in members if "worksheets/" in each.filename) // _CELL_BYTES
    with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
        worksheets = openpyxl.load_workbook(io.BytesIO(data), data_only=True, rich_text=True).worksheets
        if sum(each.max_row * each.max_column for each in worksheets) <= most_cells:
            return Content(sheets=[_sheet(each, chain.from_iterable(each.rows)) for each in worksheets])
        # `rows` would create every cell up to a stray format in a far corner, which may be billions.
        streamed = openpyxl.load_workbook(io.BytesIO(data), data_only=True, read_only=True)
        return Content(
            sheets=[_sheet(each, _filled_cells(each, streamed[each.title])) for each in worksheets]
        )


def _filled_cells(worksheet: Worksheet, streamed: Any) -> Iterator[Any]:
    """A streamed sheet finds the values cheaply, but knows nothing of merged or hidden cells."""
    streamed.reset_dimensions()
    for number, row in enumerate(streamed.values, 1):
        yield from (
            worksheet.cell(number, column) for column, value in enumerate(row, 1) if value is not None
        )


def _sheet(worksheet: Worksheet, cells: Iterable[Any]) -> Sheet:
    sheet = Sheet(worksheet.title, hidden=worksheet.sheet_state != "visible")
    for columns in worksheet.column_dimensions.values():
        if (columns.hidden or columns.width == 0) and columns.min and columns.max:
            sheet.hidden_columns.update(range(columns.min - 1, columns.max))
    values = {(cell.row, cell.column): _shown(cell) for cell in cells if cell.value is not None}
    for merged in worksheet.merged_cells.ranges:
        if (value := values.get((merged.min_row, merged.min_col))) is not None:
            values.update({(row, merged.min_col): value for row in range(merged.min_row, merged.max_row + 1)})
    rows: dict[int, list[Any]] = {}
    for (number, column), value in sorted(values.items()):
        row = rows.setdefault(number, [])
        row += [None] * (column - 1 - len(row)) + [value]
    # A filter hides rows only for the moment.
    filtered = bool(worksheet.auto_filter.filterColumn)
    hidden = {number for number, row in worksheet.row_dimensions.items() if row.hidden and not filtered}
    sheet.rows = [(number, row) for number, row in rows.items() if number not in hidden]
    sheet.hidden_rows = len(rows) - len(sheet.rows)
    return sheet


def _shown(cell: Any) -> Any:
    if cell.data_type == "e":
        return None
    if isinstance(cell.value, CellRichText):
        parts = [part for part in cell.value if isinstance(part, str) or not part.font.strike]
        return str(cell.value) if is_marked(str(cell.value)) else "".join(map(str, parts))
    if cell.has_style and cell.font.strike and not is_marked(str(cell.value)):
        return None
    if cell.data_type == "n" and cell.has_style:
        if re.fullmatch("00+", cell.number_format):
            return f"{cell.value:0{len(cell.number_format)}.0f}"
        if cell.number_format.endswith("%"):
            return f"{cell.value * 100:g}%"
    return cell.value
