import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaja import InvalidRequest
from embed_service.retrieval.index import filters
from embed_service.retrieval.index.columns import Columns

METADATA = [
    {"version": 1, "dept": "인사", "tags": ["휴가", 3], "open": True},
    {"version": 1.5, "dept": "총무", "tags": [], "open": 1},
    {"version": "2", "tags": "휴가", "dept": None, "open": {"nested": True}},
    {},
]


def matching(where):
    return Columns(METADATA).matching(filters.parse(where)).nonzero()[0].tolist()


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ({"dept": "인사"}, [0]),
        ({"dept": unicodedata.normalize("NFD", "인사")}, [0]),
        ({"dept": {"$ne": "인사"}}, [1, 2, 3]),
        ({"version": {"$gte": 1.2}}, [1]),
        ({"version": {"$lt": 1.2}}, [0]),
        ({"version": {"$gt": 1, "$lte": 1.5}}, [1]),
        ({"version": 1.0}, [0]),
        ({"open": True}, [0]),
        ({"open": 1}, [1]),
        ({"dept": {"$in": ["총무", "없음"]}}, [1]),
        ({"dept": {"$nin": ["총무"]}}, [0, 2, 3]),
        ({"tags": {"$contains": "휴가"}}, [0]),
        ({"tags": {"$not_contains": 3}}, [1, 2, 3]),
        ({"tags": "휴가"}, [2]),
        ({"unknown": 1}, []),
        ({"dept": "인사", "version": 1.5}, []),
        ({"$or": [{"dept": "총무"}, {"$and": [{"version": 1}, {"open": True}]}]}, [0, 1]),
    ],
)
def test_operators(where, rows):
    assert matching(where) == rows


def nested(depth):
    return {"$and": [nested(depth - 1)]} if depth else {"a": 1}


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"$or": [{"a": 1}, {"b": {"$like": "x"}}]}, "where.$or[1].b.$like is not an operator"),
        ({"a": {"$gt": "2024"}}, "where.a.$gt must be a number"),
        ({"a": {"$in": []}}, "where.a.$in must be a list"),
        ({"a": {"$in": [1, None]}}, "where.a.$in[1] must be text"),
        ({"a": float("nan")}, "where.a must be text, a finite number"),
        ({"a": ["x"]}, "use $in or $contains"),
        ({"a": {}}, "where.a needs an operator"),
        ({"$and": {"a": 1}}, "where.$and must be a list"),
        ({"$and": [{}]}, "where.$and[0] must be an object"),
        ({"$not": {"a": 1}}, "where.$not is not allowed"),
        (nested(filters.FILTER_DEPTH + 1), "nested too deeply"),
        ({"$or": [{"a": 1, "b": 2}] * 51}, "102 conditions"),
        ({"a": {"$in": [1] * 10_001}}, "10001 values"),
    ],
)
def test_a_malformed_filter_says_where(where, message):
    with pytest.raises(InvalidRequest, match=re.escape(message)):
        filters.parse(where)


KEYS = st.sampled_from(["version", "tags", "$and", "$or", "$eq", "$ne", "$in", "$gt", "$contains", "$x"])
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from([1, "휴가"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=6,
)


@given(st.dictionaries(KEYS, JSON, max_size=2))
def test_any_json_is_refused_or_means_the_same_inside_a_group(where):
    try:
        rows = matching(where)
    except InvalidRequest:
        with pytest.raises(InvalidRequest):
            matching({"$or": [where]})
    else:
        assert matching({"$or": [where, where]}) == rows
