"""CSV and TSV, with whichever separator the file uses."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from chaja_ingest.content import Content, Sheet
from chaja_ingest.errors import FileError
from chaja_ingest.readers import FILE_BYTES
from chaja_ingest.readers.containers import decode

_SAMPLE_ROWS = 200


def read(data: bytes) -> Content:
    csv.field_size_limit(FILE_BYTES)
    text = decode(data)
    declared = re.match(r"sep=(.)\s", text)
    separator = declared[1] if declared else max("\t,;|", key=lambda each: regularity(text, each))
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    sheet, line = Sheet(delimited=True), 1
    try:
        for row in reader:
            if "".join(row).strip():
                sheet.rows.append((line, row))
            else:
                sheet.after_blank.add(reader.line_num + 1)
            line = reader.line_num + 1
    except csv.Error as error:
        raise FileError(
            f'line {line} has a quote that is not closed or not doubled ({error}); in quotes, " is ""'
        ) from error
    return Content(sheets=[sheet])


def regularity(text: str, separator: str) -> tuple[float, int]:
    """The share of rows that have one width, and that width. csv.Sniffer gives up on title rows."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    widths = Counter(map(len, islice(filter(None, reader), _SAMPLE_ROWS)))
    return max(
        ((count / widths.total(), width) for width, count in widths.items() if width > 1), default=(0, 0)
    )
