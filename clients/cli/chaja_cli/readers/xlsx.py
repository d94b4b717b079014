"""An Excel workbook's values, with what is hidden marked as such."""

import io
import re
import warnings
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.worksheet.worksheet import Worksheet

from chaja_cli.readers.containers import open_archive
from chaja_cli.readers.content import Content, Sheet
from chaja_cli.readers.marker import is_marked


def read(data: bytes) -> Content:
    open_archive(data)
    with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
        workbook = openpyxl.load_workbook(io.BytesIO(data), data_only=True, rich_text=True)
    return Content(sheets=[_sheet(worksheet) for worksheet in workbook.worksheets])


def _sheet(worksheet: Worksheet) -> Sheet:
    sheet = Sheet(worksheet.title, hidden=worksheet.sheet_state != "visible")
    for columns in worksheet.column_dimensions.values():
        if (columns.hidden or columns.width == 0) and columns.min and columns.max:
            sheet.hidden_columns.update(range(columns.min - 1, columns.max))
    # iter_rows would make every cell up to one stray format in the sheet's far corner.
    cells: dict[tuple[int, int], Any] = worksheet._cells
    values = {place: _shown(cell) for place, cell in cells.items() if cell.value is not None}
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
