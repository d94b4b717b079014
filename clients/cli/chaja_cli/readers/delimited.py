"""CSV and TSV, with whichever separator the file uses."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from chaja_cli.errors import FileError
from chaja_cli.readers import FILE_BYTES
from chaja_cli.readers.containers import decode
from chaja_cli.readers.content import Content, Sheet

_SAMPLE_ROWS = 200


def read(data: bytes) -> Content:
    csv.field_size_limit(FILE_BYTES)
    text = decode(data)
    declared = re.match(r"sep=(.)\s", text)
    separator = declared[1] if declared else max("\t,;|", key=lambda each: _regularity(text, each))
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    sheet, line = Sheet(delimited=True), 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                sheet.rows.append((line, row))
            line = reader.line_num + 1
    except csv.Error as error:
        raise FileError(
            f'line {line} has a quote that is not closed or not doubled ({error}); in quotes, " is ""'
        ) from error
    return Content(sheets=[sheet])


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many rows share one width. csv.Sniffer gives up on title rows and on line breaks in cells."""
    rows = islice(
        csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), _SAMPLE_ROWS
    )
    widths = Counter(len(row) for row in rows if len(row) > 1)
    first = next(iter(widths), 0)
    # Lines inside a quoted cell can share a width by chance, so the rows like the header count double.
    return max(((count * (1 + (width == first)), width) for width, count in widths.items()), default=(0, 0))
