"""Documents and collection names on the wire."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Any

from google.protobuf.struct_pb2 import Struct

from chaja import InvalidRequest, limits
from chaja.structs import EXACT_INTEGERS, from_struct, to_struct
from chaja.v1 import retrieval_pb2 as pb
from embed_service import bulk
from embed_service.rpc.checks import check_count, check_ids, check_key, check_length, check_text
from embed_service.storage.records import Content, Record

# Under the 4 MiB that gRPC clients accept by default.
PAGE_BYTES = 3_000_000


def collection_name(name: str) -> str:
    check_text("collection", name, limits.NAME_CHARS)
    if not name.isprintable() or name != name.strip():
        raise InvalidRequest("collection must not hold control characters, or start or end with a space")
    # Names that come from macOS file names are decomposed (NFD).
    return unicodedata.normalize("NFC", name)


async def to_records(messages: Sequence[pb.Document], source: str | None = None) -> list[Record]:
    check_count("documents", len(messages), limits.BATCH_DOCUMENTS)
    check_ids("documents", [message.id for message in messages])
    return await bulk.collect(_to_record(message, source) for message in messages)


def to_message(record: Record) -> pb.Document:
    content = record.decode()
    return pb.Document(
        id=record.id,
        title=content.title,
        text=content.text,
        metadata=to_struct(content.metadata, "metadata"),
        source=record.source,
        phrasings=content.phrasings,
        written_phrasings=content.written,
        pinned_phrasings=content.pinned,
    )


def to_metadata(name: str, struct: Struct) -> dict[str, Any]:
    check_count(f"bytes of metadata in {name}", struct.ByteSize(), limits.METADATA_BYTES)
    metadata = from_struct(struct)
    for key, value in metadata.items():
        _check_value(f"the metadata {key[:60]!r} of {name}", value, depth=1)
    return metadata


def to_phrasings(name: str, phrasings: Sequence[str]) -> list[str]:
    """Trimmed and composed, without blank ones and repeats."""
    check_count(f"phrasings in {name}", len(phrasings), limits.PHRASINGS)
    for phrasing in phrasings:
        check_length(f"a phrasing of {name}", phrasing, limits.PHRASING_CHARS)
    tidy = (unicodedata.normalize("NFC", phrasing).strip() for phrasing in phrasings)
    return list(dict.fromkeys(filter(None, tidy)))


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
    metadata, phrasings = to_metadata(name, message.metadata), to_phrasings(name, message.phrasings)
    content = Content(title, text, metadata, phrasings or None)
    return Record.encode(message.id, source or message.source, content)


def _check_value(name: str, value: Any, depth: int) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidRequest(f"{name} is not a finite number")
    if isinstance(value, float) and abs(value) >= EXACT_INTEGERS:
        raise InvalidRequest(f"{name} is 2^53 or more, so it may have lost digits; send it as a string")
    if isinstance(value, list | dict):
        check_count(f"levels in {name}", depth, limits.METADATA_DEPTH)
        for inner in value.values() if isinstance(value, dict) else value:
            _check_value(name, inner, depth + 1)
