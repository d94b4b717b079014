"""The child process that reads one uploaded file: a line of JSON and the bytes in, JSON out."""

import json
import os
import resource
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from chaja_ingest import ColumnOptions, FileError, Options, SourceSettings, ingest, is_internal_file
from chaja_ingest.marks import unmarked_key
from orchestrator import limits

_FORGET = "Upload again with forget=true, and with exclude_{0} for each {0} to leave out"
_EXCLUDE = "Leave it out here too with exclude_{0}, or upload with forget=true to publish it"
# By the names of chaja_ingest's remedies.
_HINTS = {
    "choose_title": "Choose with title_column",
    "choose_text": "Choose with text_column",
    "choose_title_and_text": "Choose with title_column and text_column",
    "correct_section": "Correct exclude_section",
    "correct_column": "Correct exclude_column",
    "forget_sections": _FORGET.format("section"),
    "forget_columns": _FORGET.format("column"),
    "exclude_section": _EXCLUDE.format("section"),
    "exclude_column": _EXCLUDE.format("column"),
}
_USE_THE_COMMAND = "split it, or use `chaja index`"


def main(memory_bytes: int) -> None:
    os.nice(10)
    # macOS does not enforce the first. The second ends a reader whose parent was killed.
    for kind, most in (
        (resource.RLIMIT_DATA, memory_bytes),
        (resource.RLIMIT_CPU, limits.UPLOAD_SECONDS + 1),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):
            resource.setrlimit(kind, (most, most))
    # A parser's own printing must not mix with the result.
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        result = _read(json.loads(sys.stdin.buffer.readline()), sys.stdin.buffer.read())
    except FileError as error:
        if isinstance(error.__cause__, MemoryError):
            raise
        result = json.dumps({"error": _explain(error)}, ensure_ascii=False).encode(errors="replace")
    output.write(result)
    output.flush()


def _read(job: dict[str, Any], data: bytes) -> bytes:
    choices = job["choices"]
    columns = ColumnOptions(
        choices["id_column"], choices["title_column"], choices["text_columns"], choices["publish_columns"]
    )
    options = Options(choices["exclude_sections"], choices["exclude_columns"], columns, choices["forget"])
    stored = {name: SourceSettings.parse(settings) for name, settings in job["stored"].items()}
    source = job["source"]
    if source not in stored and is_internal_file(job["file_name"]):
        source = _before_its_mark(job["file_name"], stored) or source
    result = ingest(data, job["file_name"], options, source=source, stored=stored)
    if len(result.drafts) > limits.UPLOAD_SECTIONS:
        raise FileError(f"the file has over {limits.UPLOAD_SECTIONS:,} sections; {_USE_THE_COMMAND}")
    if job["prefix_ids"]:
        result.prefix_ids()
    notes = result.notes + [f"left out {_explain(error)}" for error in result.skipped_sheets]
    if result.private_columns:
        notes.append("to send a column that looks private, give publish_column")
    reading = {
        "source": source,
        "documents": [asdict(document) for document in result.documents()],
        "own_ids": result.own_ids(),
        "settings": result.settings.dump() if result.settings else None,
        "left_out": result.left_out,
        "notes": notes,
        "warnings": result.warnings,
    }
    encoded = json.dumps(reading, ensure_ascii=False).encode(errors="replace")
    if len(encoded) > limits.UPLOAD_TEXT_BYTES:
        raise FileError(
            f"the file holds over {limits.UPLOAD_TEXT_BYTES >> 20} MiB of text; {_USE_THE_COMMAND}"
        )
    return encoded


def _before_its_mark(file_name: str, sources: Iterable[str]) -> str:
    """The source that this file was before its name was marked internal, so that it is withdrawn."""
    key = unmarked_key(PurePosixPath(file_name).name)
    found = sorted(each for each in sources if unmarked_key(PurePosixPath(each).name) == key)
    if len(found) > 1:
        raise FileError(f"several files have this name; choose with source: {', '.join(found[:10])}")
    return found[0] if found else ""


def _explain(error: FileError) -> str:
    return ". ".join([str(error), *(_HINTS[remedy] for remedy in error.remedies if remedy in _HINTS)])


if __name__ == "__main__":
    main(int(sys.argv[1]))
