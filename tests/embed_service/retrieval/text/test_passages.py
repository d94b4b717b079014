import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embed_service.retrieval.ranking.duplicates import Evidence
from embed_service.retrieval.text.passages import composed, split
from tests.embed_service.retrieval.building import ThreeCharacterTokens, vector

WINDOW = ThreeCharacterTokens()
TEXT = st.lists(
    st.tuples(st.text(max_size=5) | st.sampled_from([" ", "\n\n", "합니다. ", "가"]), st.integers(1, 60)),
    max_size=12,
).map(lambda runs: "".join(text * times for text, times in runs))


@given(TEXT, TEXT)
def test_passages_fit_and_cover_the_text(title, text):
    passages = split(title, text, WINDOW)
    assert all(len(WINDOW.token_ends(passage.text)) <= WINDOW.passage_budget for passage in passages)
    assert "".join(composed(text)[passage.start : passage.end] for passage in passages) == composed(text)


def test_passages_carry_the_title_and_end_with_a_sentence():
    passages = split("환불", "받은 날부터 일주일 안에 신청합니다. " * 20, WINDOW)
    assert len(passages) > 1
    assert all(each.text.startswith("환불\n받은") and each.text.endswith("합니다.") for each in passages)


def test_decomposed_text_gives_the_same_passages():
    text = "환불은 일주일 안에 됩니다. " * 20
    assert split("", unicodedata.normalize("NFD", text), WINDOW) == split("", text, WINDOW)


def test_an_endless_run_of_accents_is_kept_and_does_not_stop_composing():
    accents = "\u0316\u0301" * 200_000
    text = composed(accents + unicodedata.normalize("NFD", "환불"))
    assert (len(text), text[-2:]) == (len(accents) + 2, "환불")


RULE = "교환한 물품은 받은 날부터 7일 안에 고객센터로 사진을 보내면 반품할 수 있습니다."


@pytest.mark.parametrize(
    ("old", "new", "repeats"),
    [
        ("있습니다.", "있어요!", True),
        ("교환한", "참고: 교환한", True),
        ("7일", "14일", False),
        ("7일", "이틀", False),
        ("있습니다", "없습니다", False),
        ("보내면", "안 보내면", False),
        ("고객센터로 사진을", "상대방에게 송장을", False),
    ],
)
def test_what_counts_as_a_repeat(old, new, repeats):
    assert Evidence(RULE.replace(old, new), vector("")).repeats(Evidence(RULE, vector(""))) == repeats


def test_one_word_tells_short_texts_apart():
    year = Evidence("작년 태풍 피해 액수", vector(""))
    assert not Evidence("작년 여름 태풍 피해 액수", vector("")).repeats(year)
    assert Evidence("작년의 태풍 피해 액수는?", vector("")).repeats(year)
