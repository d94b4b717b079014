import pytest
from google.protobuf.message_factory import GetMessageClass
from hypothesis import given
from hypothesis import strategies as st

from chaja import InvalidRequest, limits
from chaja.v1 import retrieval_pb2 as pb
from embed_service.rpc.parsing import check_field_count, parse_strictly

METHODS = pb.DESCRIPTOR.services_by_name["Retrieval"].methods


def repeated_fields(descriptor, path=()):
    """The path to every repeated field, however deep."""
    for field in descriptor.fields:
        if field in path:
            continue
        if field.is_repeated:
            yield (*path, field)
        if field.message_type:
            yield from repeated_fields(field.message_type, (*path, field))


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def flood(path, size):
    """About `size` bytes of empty values of the path's last field."""
    empty = varint(path[-1].number << 3 | 2) + b"\0"
    data = empty * (size // len(empty))
    for field in reversed(path[:-1]):
        data = varint(field.number << 3 | 2) + varint(len(data)) + data
    return data


PATHS = [path for method in METHODS for path in repeated_fields(method.input_type)]


def test_every_repeated_field_is_counted():
    for path in PATHS:
        with pytest.raises(InvalidRequest, match=f"too many values in {path[0].name}"):
            check_field_count(GetMessageClass(path[0].containing_type), flood(path, 1_000), limit=100)


async def test_a_flood_is_refused_and_the_fullest_ordinary_rank_is_not():
    items = pb.RankRequest.DESCRIPTOR.fields_by_name["items"]
    with pytest.raises(InvalidRequest, match="too many values in items"):
        await parse_strictly(pb.RankRequest, flood([items], limits.MESSAGE_BYTES))
    item = pb.Item(id="a", title="책상", text="원목", phrasings=["서재 가구"] * limits.PHRASINGS)
    item.metadata.update({f"key {number}": number for number in range(30)})
    request = pb.RankRequest(query="책상", items=[item] * limits.RANK_ITEMS)
    assert await parse_strictly(pb.RankRequest, request.SerializeToString()) == request


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=200),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


def fields_in(value):
    if isinstance(value, dict):
        return 1 + sum(3 + fields_in(inner) for inner in value.values())
    return 1 + sum(1 + fields_in(inner) for inner in value) if isinstance(value, list) else 1


@given(st.dictionaries(st.text(), JSON, min_size=1, max_size=4), st.integers(1, 2**32 - 1))
def test_the_count_is_exact(where, top_k):
    request = pb.SearchRequest(top_k=top_k)
    request.where.update(where)
    count = 1 + fields_in(where)
    check_field_count(pb.SearchRequest, request.SerializeToString(), limit=count)
    with pytest.raises(InvalidRequest, match="too many"):
        check_field_count(pb.SearchRequest, request.SerializeToString(), limit=count - 1)


@pytest.mark.parametrize("data", [b"\x12", b"\x80" * 20, b"\x13", b"\x12\x05\x0a"])
def test_broken_bytes_are_refused(data):
    with pytest.raises(InvalidRequest, match="not a valid RankRequest"):
        check_field_count(pb.RankRequest, data)
