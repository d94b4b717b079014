import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.query.understanding import understand
from embed_service.retrieval.ranking import bm25
from embed_service.retrieval.text.hangul import from_keys, to_keys
from embed_service.search_setup import load_synonyms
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


THINGS = [
    "알톤 접이식 자전거 20인치 블랙|접으면 차에 실려서 주말마다 한강에 나갔어요",
    "자전거 (헬멧 포함)|상태 좋음",
    "출퇴근용 MTB|가볍고 튼튼한 자전거입니다",
]


@pytest.mark.parametrize(
    "other",
    [
        "자전거 헬멧|자전거 탈 때 써요",
        "자전거용 장갑|자전거 장갑",
        "자전거거치대|자전거 두 대",
        "자전거 구해요|자전거 찾습니다",
        "[삽니다] 자전거|",
        "통기타 드리고 자전거 받고 싶어요|",
        "(구매) 자전거|",
        "안 타는 자전거 있으면 연락주세요|",
        "자전거 체인만 팔아요|자전거에서 뗐어요",
        "자전거 거치대 실내 인테리어|자전거 두 대",
        "자전거 거치대 실내 벽걸이 스탠드 원룸 인테리어|",
        "Lock for 자전거|자전거",
        "전기포트|자전거와 교환하고 싶어요",
        "수건 자전거 자전거 자전거|자전거 자전거",
        "양말|#자전거 #아이폰 #냉장고 #노트북 #텐트 #유모차",
    ],
)
def test_the_thing_outranks_a_mention_of_it(other):
    assert keyword_search(snapshot_of([other, *THINGS, FRIDGE]), "자전거")[0][-1] == other


@pytest.mark.parametrize(
    ("typed", "other", "thing"),
    [
        ("캐논 카메라", "캐논 렌즈캡|", "Canon EOS R6 바디|"),
        ("전자랜지", "전자레인지 선반|", "삼성 전자레인지 23L|"),
        ("nintendo switch", "닌텐도 스위치 프로콘|", "닌텐도 스위치 OLED 화이트 64GB|"),
        ("macbook silver", "식탁 실버|", "맥북 에어|"),
        ("아이폰 케이스", "아이폰 15 프로|", "아이폰 커버|"),
    ],
)
def test_the_thing_comes_first_under_another_name(typed, other, thing):
    assert keyword_search(snapshot_of([other, thing, BIKE, FRYER]), typed)[0][0] == thing


@pytest.mark.parametrize("typed", ["15조", "15조 알려줘", "제15조가 뭐예요?", "약관 15조 내용이 궁금해요"])
def test_an_article_outranks_those_that_cite_it(typed):
    article = "제15조(청약철회 등)|" + "이용자는 물건을 받은 날부터 일주일 안에 철회할 수 있습니다. " * 6
    citing = "제6조(회원가입)|제15조에 따라 알립니다."
    assert keyword_search(snapshot_of([citing, article, "제1조(목적)|", BIKE]), typed)[0][0] == article


def test_a_shops_long_title_still_names_its_thing():
    long = "파세코 창문형 에어컨 저소음 자가설치 원룸 인버터 냉방|"
    others = ["에어컨 파우치|", "양말 나이키 아디다스 냉장고 에어컨 노트북 텐트|"]
    assert keyword_search(snapshot_of([*others, long, BIKE]), "에어컨")[0][0] == long


def test_an_accessory_wins_when_it_is_asked_for():
    assert keyword_search(snapshot_of([*THINGS, "자전거 헬멧|"]), "자전거 헬멧")[0][0] == "자전거 헬멧|"


def test_coverage_counts_absent_words_against_a_match():
    def coverage(text):
        return bm25.score(understand(text, SHOP.index, SYNONYMS), SHOP.index).coverage.max()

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
    scores = bm25.score(understand(typed, index, Synonyms({})), index)
    assert np.isfinite(scores.bm25).all()
    assert ((scores.coverage >= 0) & (scores.coverage <= 1)).all()
