"""Turns a file into lines or sheets, in the file's own order."""

from importlib import import_module
from pathlib import PurePath

from chaja_ingest.content import Content
from chaja_ingest.errors import FileError

# A file is read whole, and takes several times its size in memory.
FILE_BYTES = 100 * 1024 * 1024

# Named, not imported: each format's library takes a while to load.
READERS = {
    ".md": "text.read_markdown",
    ".markdown": "text.read_markdown",
    ".txt": "text.read_text",
    ".html": "text.read_html",
    ".htm": "text.read_html",
    ".pdf": "pdf.read",
    ".docx": "docx.read",
    ".pptx": "pptx.read",
    ".hwp": "hangul.read",
    ".hwpx": "hangul.read",
    ".csv": "delimited.read",
    ".tsv": "delimited.read",
    ".xlsx": "excel.xlsx.read",
    ".xls": "excel.xls.read",
    ".json": "records.read",
    ".jsonl": "records.read_lines",
    ".ndjson": "records.read_lines",
}


def check_file(file_name: str, size: int) -> None:
    """Refuses a file by its name and size alone, so that it need not be loaded first."""
    if PurePath(file_name).suffix.lower() not in READERS:
        raise FileError(f"this kind of file cannot be read; save it as one of {' '.join(READERS)}")
    if size > FILE_BYTES:
        raise FileError(f"the file is larger than {FILE_BYTES >> 20} MiB; split it")


def read(data: bytes, file_name: str) -> Content:
    check_file(file_name, len(data))
    suffix = PurePath(file_name).suffix.lower()
    if not data:
        raise FileError("the file is empty")
    module, function = READERS[suffix].rsplit(".", 1)
    reader = getattr(import_module(f"{__name__}.{module}"), function)
    try:
        content: Content = reader(data)
    except FileError:
        raise
    except Exception as error:  # Parsers raise nearly anything on a damaged file.
        raise FileError(f"the file is damaged, or is not a {suffix} file ({error})") from error
    if not content.lines and not any(sheet.rows for sheet in content.sheets):
        raise FileError("the file is empty: it holds no text")
    return content
