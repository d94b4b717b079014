"""A workbook of Excel 97 to 2003."""

import io
from itertools import pairwise
from typing import Any

import xlrd

from chaja_ingest.content import Content, Sheet
from chaja_ingest.errors import FileError
from chaja_ingest.readers.excel import xlsx
from chaja_ingest.readers.excel.values import Style, fill


def read(data: bytes) -> Content:
    if data.startswith(b"PK"):
        return xlsx.read(data)
    if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise FileError("the file is a web page named .xls; open it in Excel and save it as .xlsx")
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise FileError("the file is encrypted; save a copy without a password") from error
        raise
    formats = {key: each.format_str for key, each in book.format_map.items()}
    struck = [bool(font.struck_out) for font in book.font_list]
    styles = [
        Style.of(
            each.format_key,
            formats.get(each.format_key),
            struck=struck[each.font_index],
            from_1904=bool(book.datemode),
        )
        for each in book.xf_list
    ]
    return Content(sheets=[_sheet(each, styles, struck) for each in book.sheets()])


def _sheet(worksheet: Any, styles: list[Style], struck_fonts: list[bool]) -> Sheet:
    def value(row: int, column: int, cell: Any) -> Any:
        style = styles[cell.xf_index]
        if cell.ctype == xlrd.XL_CELL_TEXT:
            fonts = worksheet.rich_text_runlist_map.get((row, column), [])
            changes = [(0, None), *((start, struck_fonts[font]) for start, font in fonts), (None, None)]
            return style.text(
                [(cell.value[start:end], struck) for (start, struck), (end, _) in pairwise(changes)]
            )
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return style.number(cell.value)
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN and not style.struck else None

    rows = {
        row + 1: {
            column: shown
            for column, cell in enumerate(cells)
            if (shown := value(row, column, cell)) is not None
        }
        for row, cells in enumerate(worksheet.get_rows())
    }
    sheet = Sheet(worksheet.name, hidden=bool(worksheet.visibility))
    sheet.hidden_columns = {at for at, each in worksheet.colinfo_map.items() if each.hidden or not each.width}
    merged = [(top + 1, bottom, left) for top, bottom, left, _ in worksheet.merged_cells]
    return fill(sheet, rows, merged, {row + 1 for row, each in worksheet.rowinfo_map.items() if each.hidden})
