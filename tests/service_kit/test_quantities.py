import random
from itertools import pairwise

import pytest

from service_kit.quantities import Kind, read_quantities


def one(text):
    (quantity,) = read_quantities(text)
    return quantity


@pytest.mark.parametrize(
    "forms",
    [
        "2주|14일|두 주 동안|이주일|two weeks|a fortnight",
        "사흘|\uff13일|72시간|삼일|3 days",
        "2영업일|영업일 기준 이틀|two business days",
        "1년|12개월|열두 달|365일|a year",
        "1시간 30분|90분|한 시간 반",
        "15만 원|150,000원|십오만원|₩150,000|150 thousand won",
        "3천5백 원|3,500원|삼천오백 원|three thousand five hundred won",
        "만 오천 원|1만 5천원|1.5만원|만5천원|1만 5000원",
        "50%|절반|5할|오십 퍼센트|2분의 1",
        "만 14세|열네 살|14 years old",
        "다섯 개|5개|최대5개까지",
        "오후 6시 30분|18:30|저녁 여섯 시 반|6:30 p.m.",
        "정오|낮 12시|12 pm",
        "12월 24일|12/24|December 24th|24 Dec",
        "수요일마다|Wednesdays",
        "0.5g|500mg|500 밀리그램",
    ],
)
def test_equal_forms_have_one_value(forms):
    assert len({(each.kind, each.value) for each in map(one, forms.split("|"))}) == 1


@pytest.mark.parametrize(
    "text",
    [
        "만일 사원이 천장을 한번 보면",
        "이 분은 이번 일이 네 일이래요",
        "1:1 문의",
        "갤럭시 S24",
        "no one may",
        "네, 원하시면",
    ],
)
def test_words_that_only_look_like_quantities(text):
    assert read_quantities(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("아이폰 13 5만원 이하", [("13", Kind.NUMBER, 13), ("5만원", Kind.WON, 50_000)]),
        ("3~5만 원", [("3", Kind.WON, 30_000), ("5만 원", Kind.WON, 50_000)]),
        ("5000~2만원", [("5000", Kind.WON, 5_000), ("2만원", Kind.WON, 20_000)]),
        ("5만 3개", [("5만", Kind.NUMBER, 50_000), ("3개", Kind.COUNT, 3)]),
        ("2026-12-24", [("2026", Kind.YEAR, 2026), ("12-24", Kind.DATE, 1224)]),
        ("두세 번", [("두", Kind.COUNT, 2), ("세 번", Kind.COUNT, 3)]),
        ("3500 원래", [("3500", Kind.NUMBER, 3_500)]),
    ],
)
def test_spans_and_values(text, expected):
    assert [
        (text[each.start : each.end], each.kind, each.value) for each in read_quantities(text)
    ] == expected


def test_a_vaguer_form_follows_from_an_exact_one():
    assert one("6시").follows_from(one("오후 6시"))
    assert one("12월").follows_from(one("12월 24일"))
    assert not one("오전 6시").follows_from(one("오후 6시"))
    assert not one("11월 24일").follows_from(one("12월 24일"))
    assert not one("7시간").follows_from(one("7일"))


def test_doses():
    assert all(one(text).is_dose for text in ["5mg", "반 알", "1/2정", "2 ml", "세 방울"])
    assert not one("4.2kg").is_dose


def test_any_text_gives_ordered_spans():
    pieces = [
        *"0159,.:/~- 만천십원일시분반월한두세$",
        "오후",
        "half a",
        "day",
        "two",
        "May",
        "두세",
        "분의",
        "ſ",
    ]
    chance = random.Random(1)
    for _ in range(3_000):
        text = "".join(chance.choices(pieces, k=12))
        edges = [edge for each in read_quantities(text) for edge in (each.start, each.end)]
        assert all(a <= b for a, b in pairwise([0, *edges, len(text)])), text
