from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embed_service.retrieval.analysis import analyse, analyse_phrasings
from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.query.suggestions import suggest
from embed_service.retrieval.query.understanding import understand
from embed_service.retrieval.text.hangul import to_keys
from service_kit.hangul import decompose
from tests.embed_service.retrieval.building import SYNONYMS, keyword_search, snapshot_of


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("창문형에어컨", "양문형에어컨|"),
        ("시디즈", "해리포터 시리즈|"),
        ("스메그", "스모크 치즈|"),
        ("소파", "소라 껍데기|"),
    ],
)
def test_a_real_word_is_not_replaced_by_a_neighbour(typed, title):
    assert keyword_search(snapshot_of([title]), typed)[1] == ""


def test_an_unlikely_slip_is_searched_for_but_not_reported():
    assert keyword_search(snapshot_of(["가습기|", "우산|"]), "가즙기") == (["가습기|"], "")


def test_syllables_that_meet_across_a_space_do_not_hide_a_slip():
    shop = snapshot_of(["선풍기|", "유선 풍력 그네|", "태풍 개구리|"])
    found, corrected = keyword_search(shop, "선풍개")
    assert (found[0], corrected) == ("선풍기|", "선풍기")


@pytest.mark.parametrize("typed", ["청", "청ㅅ", "청속", "청소ㄱ", "무선 청ㅅ", "처"])
def test_a_word_is_found_while_it_is_being_typed(typed):
    assert (
        keyword_search(snapshot_of(["우산|", "무선 마우스|", "무선 청소기|"]), typed)[0][0] == "무선 청소기|"
    )


def test_a_sellers_own_slip_does_not_hide_the_rest():
    titles = ["자정거 팔아요", *(f"자전거 {size}" for size in range(20)), *["우산"] * 500]
    query = understand("자정거", KeywordIndex.of([analyse(title, "") for title in titles]), SYNONYMS)
    assert (query.corrected, [alias.text for alias in query.aliases]) == ("", ["자전거"])


def test_a_replaced_word_is_still_searched_for():
    query = understand("냉장꼬", snapshot_of(["냉장고|"]).index, SYNONYMS)
    assert query.corrected == "냉장고"
    assert "냉장꼬" in [alias.text for alias in query.aliases]


def test_a_phrasing_gives_no_name():
    index = KeywordIndex.of([analyse_phrasings(["눅눅할 때 쓰는 제습기"])])
    assert index.holders(["제습기"]) == {}
    assert not suggest("제ㅅ", index, 5)


WORDS = [
    "남궁민수",
    "남궁",
    "궁민",
    "민수",
    "췌장암",
    "자전거",
    "자전",
    "정거장",
    "다이슨",
    "Dyson",
    "DYSON",
    "iPhone",
]


def ways_to_type(name):
    if name.isascii():
        return [name, name[:3], name[:-2] + name[:-3:-1]]
    return [name, name[:-1], to_keys(name), "".join(decompose(each)[0] for each in name), name[:-1] + "가"]


@given(
    st.lists(st.tuples(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4), st.booleans()), max_size=6),
    st.sampled_from([typed for name in WORDS for typed in ways_to_type(name)]),
)
def test_hidden_rows_might_as_well_not_exist(rows, typed):
    rows = [(analyse(" ".join(words), ""), is_shown) for words, is_shown in [(["우산"], True), *rows]]
    alive = np.array([is_shown for _, is_shown in rows])
    filtered = replace(KeywordIndex.of([keywords for keywords, _ in rows]), alive=alive)
    alone = KeywordIndex.of([keywords for keywords, is_shown in rows if is_shown])
    assert understand(typed, filtered, SYNONYMS) == understand(typed, alone, SYNONYMS)
    assert suggest(typed, filtered, 10) == suggest(typed, alone, 10)
