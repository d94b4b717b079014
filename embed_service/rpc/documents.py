"""Documents and collection names on the wire."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Any

from chaja import InvalidRequest, limits
from chaja.structs import EXACT_INTEGERS, from_struct, to_struct
from chaja.v1 import retrieval_pb2 as pb
from embed_service.rpc.checks import check_count, check_ids, check_key, check_length, check_text
from embed_service.storage.tables import Record
from embed_service.storage.threads import in_thread


def collection_name(name: str) -> str:
    check_text("collection", name, limits.NAME_CHARS)
    if not name.isprintable() or name != name.strip():
        raise InvalidRequest("collection must not hold control characters, or start or end with a space")
    # Names that come from macOS file names are decomposed (NFD).
    return unicodedata.normalize("NFC", name)


async def to_records(messages: Sequence[pb.Document], source: str | None = None) -> list[Record]:
    check_count("documents", len(messages), limits.BATCH_DOCUMENTS)
    check_ids("documents", [message.id for message in messages])
    return await in_thread(list, (_to_record(message, source) for message in messages))


def to_message(record: Record) -> pb.Document:
    title, text, metadata = record.decode()
    struct = to_struct(metadata, "metadata")
    return pb.Document(id=record.id, title=title, text=text, metadata=struct, source=record.source)


def _to_record(message: pb.Document, source: str | None) -> Record:
    name = f"document {message.id[:60]!r}"
    title, text = message.title, message.text
    check_key(f"the id of {name}", message.id, limits.ID_CHARS)
    check_key(f"the source of {name}", message.source, limits.ID_CHARS)
    check_length(f"the title of {name}", title, limits.TITLE_CHARS)
    check_length(f"the text of {name}", text, limits.DOCUMENT_CHARS)
    if not (title.strip() or text.strip()):
        raise InvalidRequest(f"{name} is empty: it has no title and no text")
    if source and message.source not in ("", source):
        raise InvalidRequest(f"{name} names another source than its stream")
    check_count(f"bytes of metadata in {name}", message.metadata.ByteSize(), limits.METADATA_BYTES)
    metadata = from_struct(message.metadata)
    for key, value in metadata.items():
        _check_value(f"the metadata {key[:60]!r} of {name}", value, depth=1)
    return Record.encode(message.id, source or message.source, title, text, metadata)


def _check_value(name: str, value: Any, depth: int) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidRequest(f"{name} is not a finite number")
    if isinstance(value, float) and abs(value) >= EXACT_INTEGERS:
        raise InvalidRequest(f"{name} is 2^53 or more, so it may have lost digits; send it as a string")
    if isinstance(value, list | dict):
        check_count(f"levels in {name}", depth, limits.METADATA_DEPTH)
        for inner in value.values() if isinstance(value, dict) else value:
            _check_value(name, inner, depth + 1)
