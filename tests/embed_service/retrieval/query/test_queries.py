import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.query.understanding import understand
from embed_service.retrieval.ranking import keyword_scores
from embed_service.retrieval.text.hangul import from_keys, to_keys
from embed_service.search.setup import load_synonyms
from service_kit.errors import StartupError
from tests.embed_service.retrieval.building import SYNONYMS, keyword_search, snapshot_of

BIKE, FRIDGE, FRYER = (
    "삼천리 자전거|출퇴근용",
    "삼성 냉장고|이사로 내놓아요",
    "필립스 에어프라이어|두 번 사용",
)
VACUUM, STAND, TOASTER = (
    "Dyson V11 무선 청소기|흡입력 좋아요",
    "무선 청소기 거치대|철제",
    "발뮤다 토스터|화이트",
)
XM4, XM5 = "소니 WH-1000XM4|헤드폰", "소니 WH-1000XM5|헤드폰"
CARD, PHONE = "|법인카드는 총무팀에서 발급한다", "갤럭시 휴대폰|피자 먹다 떨어뜨렸어요"
SHOP = snapshot_of([BIKE, FRIDGE, FRYER, VACUUM, STAND, TOASTER, XM4, XM5, CARD, PHONE])


@pytest.mark.parametrize(
    ("typed", "best", "corrected"),
    [
        ("총무팀", CARD, ""),
        ("무선청소기거치대", STAND, ""),
        ("에어 프라이어", FRYER, ""),
        ("에어프라이기", FRYER, ""),
        ("냉장꼬", FRIDGE, "냉장고"),
        ("중고자정거", BIKE, "중고자전거"),
        ("자정거", BIKE, "자전거"),
        ("삼성 넹장고", FRIDGE, "삼성 냉장고"),
        ("dysno", VACUUM, "dyson"),
        ("ㅈㅈㄱ", BIKE, "자전거"),
        ("ㄵㄱ", FRIDGE, "냉장고"),
        ("자전ㄱ", BIKE, "자전거"),
        ("wkwjsrj", BIKE, "자전거"),
        ("WKWJSRJ", BIKE, "자전거"),
        ("요내ㅜ", VACUUM, "dyson"),
        ("samsung", FRIDGE, ""),
        ("다이슨", VACUUM, ""),
        ("balmuda", TOASTER, ""),
        ("Philips", FRYER, ""),
        ("wh1000xm5", XM5, ""),
        ("WH-1000XM4", XM4, ""),
        ("ＷＨ－１０００ＸＭ５", XM5, ""),
        (unicodedata.normalize("NFD", "냉장고"), FRIDGE, ""),
        ("냉\u200b장고", FRIDGE, ""),
        ("핸드폰", PHONE, ""),
        ("핸드퐁", PHONE, "핸드폰"),
        ("smasung", FRIDGE, "samsung"),
    ],
)
def test_a_query_as_shoppers_type_it(typed, best, corrected):
    ids, rewritten = keyword_search(SHOP, typed)
    assert (ids[0], rewritten) == (best, corrected)


@pytest.mark.parametrize("typed", ["쀍뛟", "?!", "ㅋㅋ", "비자", "👩‍💻", "\0", "6000"])
def test_nonsense_and_absent_words_match_nothing(typed):
    assert keyword_search(SHOP, typed) == ([], "")


@pytest.mark.parametrize("typed", ["자전거", "소니 WH-1000XM6", "총무팀에서 무엇을 발급하나요?", "청소기를"])
def test_a_query_that_matches_is_not_rewritten(typed):
    ids, corrected = keyword_search(SHOP, typed)
    assert ids
    assert not corrected


@pytest.mark.parametrize("typed", ["자꾸 토해요", "노란 토를 했어", "어제 토했어요"])
def test_a_short_verb_matches_in_any_form(typed):
    assert keyword_search(snapshot_of(["|사료를 토합니다", BIKE]), typed)[0] == ["|사료를 토합니다"]


@pytest.mark.parametrize(
    ("typed", "listing"),
    [("dell", "델 모니터|"), ("델", "델 모니터|"), ("refnud", "Refunds|"), ("refnuds", "Refund|")],
)
def test_short_brands_and_misspelt_plurals_are_found(typed, listing):
    assert keyword_search(snapshot_of([listing, BIKE]), typed)[0] == [listing]


def test_a_possessive_ending_is_not_a_word():
    assert keyword_search(snapshot_of(["|정부의 발표", "|기업 공시"]), "기업의")[0] == ["|기업 공시"]


def test_a_deleted_word_is_not_suggested():
    assert keyword_search(SHOP.apply([], [BIKE]), "ㅈㅈㄱ") == ([], "")


def test_both_scripts_are_found_at_once():
    both = ["Coleman 텐트|", "콜맨 버너|"]
    for typed in ("coleman", "콜맨"):
        assert set(keyword_search(snapshot_of([*both, BIKE]), typed)[0]) == set(both)


def test_coverage_counts_absent_words_against_a_match():
    def coverage(text):
        return keyword_scores.score(understand(text, SHOP.index, SYNONYMS), SHOP.index).coverage.max()

    assert coverage("냉장고 있나요?") == pytest.approx(1)
    assert 0 < coverage("오늘 점심은 냉장고 파먹기") < 0.5


def test_an_operator_can_add_synonyms(tmp_path):
    file = tmp_path / "synonyms.txt"
    file.write_text(
        "# 우리 말\r\n두발 탈것， 자전거\r\n주방 가전 => 냉장고, 토스터  # one way\r\n", "utf-8-sig"
    )
    synonyms = load_synonyms(file)
    assert keyword_search(SHOP, "두발탈것", synonyms)[0][0] == BIKE
    assert set(keyword_search(SHOP, "주방 가전", synonyms)[0]) == {FRIDGE, TOASTER}
    assert keyword_search(SHOP, "냉장고", synonyms)[0] == [FRIDGE]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a, b\nalone\n", "line 2"),
        (b"a => \n", "line 1"),
        ("가, 나".encode("cp949"), "UTF-8"),
        (None, "No such"),
    ],
)
def test_a_bad_synonyms_file_names_the_cause(tmp_path, content, cause):
    file = tmp_path / "synonyms.txt"
    if content:
        file.write_bytes(content)
    with pytest.raises(StartupError, match=cause):
        load_synonyms(file)


@given(st.text(st.characters(min_codepoint=0xAC00, max_codepoint=0xD7A3), min_size=1))
def test_keys_lead_back_to_the_hangul(text):
    assert from_keys(to_keys(text)) == text


ODD_TEXT = st.lists(
    st.text(max_size=4)
    | st.sampled_from([" ", "자전거", "용", "케이스", "ㅈ", "ㅏ", "ㄳ", "13", "wkw", "구해요", "(", "을"])
).map("".join)


@given(ODD_TEXT, ODD_TEXT)
def test_any_query_over_any_text_gives_finite_scores(typed, text):
    index = snapshot_of([text.replace("|", "") + "|" + text.replace("|", ""), BIKE]).index
    scores = keyword_scores.score(understand(typed, index, Synonyms({})), index)
    assert np.isfinite(scores.bm25).all()
    assert ((scores.coverage >= 0) & (scores.coverage <= 1)).all()
