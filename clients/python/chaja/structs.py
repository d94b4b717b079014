"""Metadata and filters travel as protobuf Structs."""

from collections.abc import Mapping
from typing import Any

from google.protobuf.struct_pb2 import Struct, Value

from chaja.errors import InvalidRequest

# From here up a double no longer holds every whole number.
EXACT_INTEGERS = 2**53


def to_struct(values: Mapping[str, Any], name: str) -> Struct:
    struct = Struct()
    try:
        struct.update(values)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InvalidRequest(f"{name} must hold only JSON values under text keys: {error}") from error
    return struct


def from_struct(struct: Struct) -> dict[str, Any]:
    """Whole numbers come back as ints, as they most likely went in."""
    return {key: from_value(value) for key, value in struct.fields.items()}


def from_value(value: Value) -> Any:
    match value.WhichOneof("kind"):
        case "string_value":
            return value.string_value
        case "number_value":
            number = value.number_value
            return int(number) if number.is_integer() and abs(number) < EXACT_INTEGERS else number
        case "bool_value":
            return value.bool_value
        case "list_value":
            return [from_value(element) for element in value.list_value.values]
        case "struct_value":
            return from_struct(value.struct_value)
        case _:
            return None
