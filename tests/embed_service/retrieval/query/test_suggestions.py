import pytest

from embed_service.retrieval.query.suggestions import suggest
from tests.embed_service.retrieval.building import snapshot_of

TITLES = [
    "접이식 자전거|",
    "자전거 헬멧|",
    "자전거 헬멧 새것|",
    "자석 칠판|",
    "헬스 장갑|",
    "다이슨 청소기 팝니다|",
    "iPhone 12|",
    "iPhone 13|",
    "IPHONE 케이스|",
]
SHOP = snapshot_of(TITLES)


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("자저", ("자전거", 3)),
        ("잦", ("자전거", 3)),
        ("ㅈㅈ", ("자전거", 3)),
        ("wkwj", ("자전거", 3)),
        ("다이스", ("다이슨", 1)),
        ("iphone 1", ("iphone 12", 1)),
        ("IPH", ("iPhone", 3)),
        ("  자전거   ㅎ", ("자전거 헬멧", 2)),
    ],
)
def test_the_last_word_is_completed(typed, first):
    assert suggest(typed, SHOP.index, 5)[0] == first


def test_the_commonest_come_first_up_to_the_limit():
    assert suggest("자", SHOP.index, 2) == [("자전거", 3), ("자석", 1)]


def test_a_completion_must_occur_with_the_words_before_it():
    assert suggest("자전거 헬", SHOP.index, 5) == [("자전거 헬멧", 2)]


@pytest.mark.parametrize("typed", ["", " ", "?!", "쀍", "팝니", "우산 자", "ㅏㅏ"])
def test_nothing_to_suggest(typed):
    assert suggest(typed, SHOP.index, 5) == []


def test_a_fragment_of_a_name_is_not_offered():
    index = snapshot_of([f"아디다스 모자 {size}|" for size in range(12)]).index
    assert suggest("아ㄷ", index, 5) == [("아디다스", 12)]


def test_a_deleted_word_is_gone():
    assert suggest("다이", SHOP.apply([], [TITLES[5]]).index, 5) == []
