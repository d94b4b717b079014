from itertools import compress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embed_service.retrieval.query.conditions import read_conditions, ruled_out
from tests.embed_service.retrieval.building import SYNONYMS, snapshot_of


@pytest.mark.parametrize(
    ("written", "limits"),
    [
        ("3만원 이하", {"$lte": 30_000}),
        ("30,000원이하의", {"$lte": 30_000}),
        ("삼만 원 아래", {"$lte": 30_000}),
        ("3만원 이하로 살 수 있는", {"$lte": 30_000}),
        ("3만 이하", {"$lte": 30_000}),
        ("30000 이하", {"$lte": 30_000}),
        ("만원 안 넘는", {"$lte": 10_000}),
        ("예산 2만 5천원", {"$lte": 25_000}),
        ("가격 3만원까지", {"$lte": 30_000}),
        ("~3만원", {"$lte": 30_000}),
        ("3만원 미만", {"$lt": 30_000}),
        ("under 30000 won", {"$lt": 30_000}),
        ("3만원 이상", {"$gte": 30_000}),
        ("3만원 넘는", {"$gt": 30_000}),
        ("3~5만원", {"$gte": 30_000, "$lte": 50_000}),
        ("3만원에서 5만원 사이", {"$gte": 30_000, "$lte": 50_000}),
        ("3만원부터 5만원까지", {"$gte": 30_000, "$lte": 50_000}),
        ("3만원대", {"$gte": 30_000, "$lt": 40_000}),
        ("20만원대", {"$gte": 200_000, "$lt": 300_000}),
        ("2~3만원대", {"$gte": 20_000, "$lt": 40_000}),
        ("10만원 정도", {"$gte": 80_000, "$lte": 120_000}),
    ],
)
@pytest.mark.parametrize("query", ["{} 키보드", "키보드 {}"])
def test_a_price_bound_however_it_is_written(query, written, limits):
    rest, [condition] = read_conditions(query.format(written))
    parts = condition.where.get("$and", [condition.where])
    assert (rest, condition.text) == ("키보드", written)
    assert {operator: value for part in parts for operator, value in part["price"].items()} == limits


@pytest.mark.parametrize(
    "typed",
    [
        "5만원 상품권",
        "주유권 3만원권",
        "만원짜리 쿠폰",
        "3만원 이상 구매시 쿠폰",
        "캠핑카 10만원 대여",
        "5만원 안마기",
        "보조배터리 20000 이상",
        "5만km 이하 중고차",
        "27인치 이상 모니터",
        "날개 없는 선풍기",
        "고장난 시계",
        "1000 이하 퍼즐",
        "말고기",
        "제외",
    ],
)
def test_these_set_no_condition(typed):
    assert read_conditions(typed) == (typed, [])


@pytest.mark.parametrize(
    ("typed", "rest", "without"),
    [
        ("버즈 케이스 말고", "버즈", ["케이스"]),
        ("버즈케이스말고", "버즈", ["케이스"]),
        ("버즈 케이스 말구요", "버즈", ["케이스"]),
        ("케이스말고버즈", "버즈", ["케이스"]),
        ("유선 마우스 말고 무선 마우스", "무선 마우스", ["유선 마우스"]),
        ("안 고장난 노트북", "노트북", ["고장"]),
        ("깨지지 않은 거울", "거울", ["파손"]),
        ("의자 5만원 이하면 좋겠어요", "의자", [""]),
        ("5만원 안 넘게 의자 추천해줘", "의자", [""]),
        ("케이스는 빼고 버즈", "버즈", ["케이스"]),
        ("태블릿 케이스랑 필름 제외", "태블릿", ["케이스", "필름"]),
        ("태블릿, 케이스 제외", "태블릿", ["케이스"]),
        ("사료 고양이 말고", "사료", ["고양이"]),
        ("고장 안 난 노트북", "노트북", ["고장"]),
        ("고장난 거 빼고 노트북", "노트북", ["고장"]),
        ("노트북 (삼성 제품 제외)", "노트북", ["삼성"]),
        ("킥보드 자전거 말고", "킥보드", ["자전거"]),
        ("기스나 찍힘 없는 시계 9만원 이하", "시계", ["기스", "찍힘", ""]),
    ],
)
def test_what_is_not_wanted(typed, rest, without):
    found_rest, conditions = read_conditions(typed)
    assert (found_rest, [each.without for each in conditions]) == (rest, without)


@pytest.mark.parametrize(
    ("typed", "dropped", "kept"),
    [
        (
            "버즈 케이스 말고",
            ["버즈 케이스|", "버즈케이스 새것|", "버즈 케이스 투명 실리콘|"],
            ["버즈|케이스를 끼워 썼어요", "버즈 케이스 포함|", "버즈 + 케이스|", "버즈 프로|"],
        ),
        ("태블릿 삼성 빼고", ["삼성 태블릿|", "Samsung 태블릿|"], ["레노버 태블릿|"]),
        (
            "고장 안 난 노트북",
            ["고장난 노트북|", "노트북|자판이 고장났어요", "노트북 부품용|"],
            ["노트북 고장 없음|", "노트북|기스나 고장은 전혀 없어요", "노트북|"],
        ),
    ],
)
def test_rows_about_it_are_ruled_out(typed, dropped, kept):
    listings = [*dropped, *kept]
    _, [condition] = read_conditions(typed)
    assert list(compress(listings, ruled_out(condition, snapshot_of(listings).index, SYNONYMS))) == dropped


PIECES = [
    " ",
    "버즈",
    "은",
    "말고",
    "빼고",
    "3",
    "0원",
    "만원",
    "이하",
    "대",
    "~",
    "고장",
    "없는",
    "랑",
    "+",
    "/",
]


@given(st.lists(st.text(max_size=2) | st.sampled_from(PIECES)).map("".join))
def test_any_query_gives_conditions_that_can_be_applied(typed):
    index = snapshot_of(["버즈|", "고장난 버즈|"]).index
    rest, conditions = read_conditions(typed)
    assert conditions or rest == typed
    for each in conditions:
        assert bool(each.where) != bool(each.without)
        assert each.where or ruled_out(each, index, SYNONYMS).shape == (2,)
