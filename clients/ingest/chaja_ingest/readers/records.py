"""JSON and JSON Lines: a list of objects, read as a sheet."""

import json
import re
from typing import Any

from chaja_ingest.content import Content, Sheet
from chaja_ingest.errors import FileError
from chaja_ingest.marks import MARKER, is_marked
from chaja_ingest.readers.containers import decode
from chaja_ingest.text import tidy

_QUESTION_KEYS = frozenset({"question", "q", "Q", "질문"})
_SPACE = re.compile(r"\s*")
# Every row has a cell for every key.
MAX_KEYS = 1_000


def read(data: bytes) -> Content:
    values = _values(decode(data))
    lists = _record_lists(values[0], "") if len(values) == 1 else {}
    return Content(sheets=[_sheet(name, records) for name, records in (lists or {"": values}).items()])


def read_lines(data: bytes) -> Content:
    values = _values(decode(data))
    return Content(
        sheets=[_sheet("", values[0] if len(values) == 1 and isinstance(values[0], list) else values)]
    )


def _values(text: str) -> list[Any]:
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    values, end = [], 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        try:
            value, end = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise FileError(
                f"line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}"
            ) from error
        values.append(value)
    return values


def _record_lists(value: Any, name: str) -> dict[str, list[Any]]:
    """Finds the records in wrappers such as {"data": {"items": [...]}}."""
    if isinstance(value, list):
        return {name: value} if not name or any(isinstance(each, dict) for each in value) else {}
    if _is_keyed(value):
        return {name: [{"id": key} | record for key, record in value.items()]}
    found: dict[str, list[Any]] = {}
    for key, inner in value.items() if isinstance(value, dict) else ():
        found |= _record_lists(inner, f"{name}.{key}" if name else key)
    # A wrapper's own fields are not indexed, but a mark in one speaks of its records.
    for key, inner in value.items() if found else ():
        if isinstance(inner, str) and MARKER.search(tidy(inner)):
            raise FileError(f"“{key}”, outside the records, is marked internal; mark their titles instead")
    return found


def _is_keyed(value: Any) -> bool:
    """Records under their ids, as a document database exports them: objects with the same text fields."""
    if (
        not isinstance(value, dict)
        or len(value) < 2
        or not all(isinstance(each, dict) for each in value.values())
    ):
        return False
    texts = [{key for key, inner in each.items() if isinstance(inner, str)} for each in value.values()]
    return len(set.intersection(*texts)) > 1


def _ungrouped(record: Any) -> list[Any]:
    """FAQs are often grouped: {"category": "배송", "items": [{"question": ...}]}."""
    if not isinstance(record, dict) or not _QUESTION_KEYS.isdisjoint(record):
        return [record]
    for key, inner in record.items():
        questions = isinstance(inner, list) and inner and all(map(_is_question, inner))
        if questions and not is_marked(key):
            shared = {name: value for name, value in record.items() if name not in (key, "id")}
            return [shared | each for each in inner]
    return [record]


def _is_question(value: Any) -> bool:
    return isinstance(value, dict) and not _QUESTION_KEYS.isdisjoint(value)


def _sheet(name: str, records: list[Any]) -> Sheet:
    flat = []
    for number, record in enumerate((each for group in records for each in _ungrouped(group)), 1):
        if not isinstance(record, dict):
            raise FileError(f"record {number} is not a JSON object")
        metadata = record.pop("metadata") if isinstance(record.get("metadata"), dict) else {}
        flat.append(
            record | {key if key not in record else f"metadata.{key}": each for key, each in metadata.items()}
        )
    header = list({key: None for record in flat for key in record})
    if len(header) > MAX_KEYS:
        raise FileError(f"its records have more than {MAX_KEYS:,} different keys")
    rows = [(number, [record.get(key) for key in header]) for number, record in enumerate(flat, 1)]
    return Sheet(name, rows, header)
