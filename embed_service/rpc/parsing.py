"""Bytes to a request, at a cost that its sender cannot inflate."""

from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.message import DecodeError, Message

from chaja import InvalidRequest
from embed_service import bulk

# An empty item is 2 bytes on the wire and about 100 once parsed, and protobuf has no limit of its own on
# their number. This leaves each item of a full Rank room for all its phrasings and 30 keys of metadata.
MESSAGE_FIELDS = 400_000
# A field takes at least 2 bytes, so a message up to this size needs no counting.
_UNCOUNTED_BYTES = 2 * MESSAGE_FIELDS

_VARINT, _FIXED_64, _SIZED, _FIXED_32 = 0, 1, 2, 5

# A message type's fields that are messages themselves, by their tag on the wire.
_Layout = dict[int, "_Layout"]


async def parse_strictly(kind: type[Message], data: bytes) -> Message:
    """A field from a newer client is refused, since ignoring it could return what it meant to filter out."""
    if len(data) > _UNCOUNTED_BYTES:
        await bulk.run(lambda: check_field_count(kind, data))
    try:
        message = kind.FromString(data)
    except DecodeError:
        raise _invalid(kind) from None
    message.DiscardUnknownFields()
    # Parsing also shrinks a message whose sender wrote out default values, so compare with a second parse.
    if (size := message.ByteSize()) != len(data) and size != kind.FromString(data).ByteSize():
        raise InvalidRequest(f"this {kind.__name__} has a field that this release of the service lacks")
    return message


def check_field_count(kind: type[Message], data: bytes, limit: int = MESSAGE_FIELDS) -> None:
    """Walks the wire format (protobuf.dev/programming-guides/encoding) and builds nothing."""
    layout, position, end = _layout(kind.DESCRIPTOR), 0, len(data)
    outer: list[tuple[_Layout, int]] = []
    top_tag = 0
    try:
        for _ in range(limit + 1):
            while position >= end:
                if not outer:
                    return
                layout, end = outer.pop()
            # Reading one byte here, without a call, halves the time.
            tag, position = (
                (data[position], position + 1) if data[position] < 128 else _varint(data, position)
            )
            if not outer:
                top_tag = tag
            wire_type = tag & 7
            if wire_type == _SIZED:
                size, position = (
                    (data[position], position + 1) if data[position] < 128 else _varint(data, position)
                )
                if size and tag in layout:
                    outer.append((layout, end))
                    layout, end = layout[tag], position + size
                else:
                    position += size
            elif wire_type == _VARINT:
                position = _varint(data, position)[1]
            else:
                position += {_FIXED_64: 8, _FIXED_32: 4}[wire_type]
    except LookupError:
        raise _invalid(kind) from None
    field = kind.DESCRIPTOR.fields_by_number.get(top_tag >> 3)
    raise InvalidRequest(
        f"too many values in {field.name if field else kind.__name__}: the limit is {limit:,} fields in one "
        "message, counting nested ones; send fewer at a time"
    )


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """The number, and the position after it."""
    value = 0
    for index in range(10):
        byte = data[start + index]
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, start + index + 1
    raise IndexError


@cache
def _layout(root: Any) -> _Layout:
    known: dict[str, _Layout] = {}

    def visit(descriptor: Descriptor) -> _Layout:
        if descriptor.full_name not in known:
            # Entered before its fields, because a Struct holds Structs.
            layout = known[descriptor.full_name] = {}
            for field in descriptor.fields:
                if field.message_type:
                    layout[field.number << 3 | _SIZED] = visit(field.message_type)
        return known[descriptor.full_name]

    return visit(root)


def _invalid(kind: type[Message]) -> InvalidRequest:
    return InvalidRequest(f"not a valid {kind.__name__}: bad UTF-8, cut short, or nested too deeply")
