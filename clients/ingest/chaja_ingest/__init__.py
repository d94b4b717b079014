"""Turns a file's bytes into documents, leaving out what is internal. It touches no disk and no network.

    result = ingest(data, "policy.docx")
    client.replace_source("support", result.source, result.documents())

`ingest` does everything for one file. A caller with several files takes its steps one by one.
"""

from collections.abc import Mapping
from pathlib import PurePath

from chaja_ingest.errors import FileError, Remedy
from chaja_ingest.readers import READERS, check_file, read
from chaja_ingest.settings import SourceSettings
from chaja_ingest.sheets.columns import ColumnOptions
from chaja_ingest.splitter import Ingested, Options, Splitter, is_internal_file
from chaja_ingest.text import readable_name

__all__ = [
    "SUFFIXES",
    "ColumnOptions",
    "FileError",
    "Ingested",
    "Options",
    "Remedy",
    "SourceSettings",
    "Splitter",
    "check_file",
    "ingest",
    "is_internal_file",
    "read",
    "readable_name",
]

SUFFIXES = tuple(READERS)


def ingest(
    data: bytes,
    file_name: str,
    options: Options | None = None,
    *,
    source: str = "",
    stored: Mapping[str, SourceSettings] | None = None,
) -> Ingested:
    """Raises FileError if the file cannot be read, or if it is unclear what to leave out.

    `source` is the file's name unless given. `stored` holds the settings of the collection's sources, by
    name: pass it, and store the result's `settings`, for exclusions to outlast a new version of the file.
    """
    source = source or readable_name(PurePath(file_name).name)
    if is_internal_file(file_name):
        return Ingested.internal_file(source)
    splitter = Splitter(options or Options(), stored or {})
    result = splitter.split(read(data, file_name), file_name, source)
    if errors := splitter.unmatched_exclusions([result]):
        raise errors[0]
    return result
