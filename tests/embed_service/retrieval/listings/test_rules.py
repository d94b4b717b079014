import pytest

from embed_service.retrieval.query.understanding import understand
from embed_service.retrieval.ranking import keyword_scores
from tests.embed_service.retrieval.building import SYNONYMS, keyword_search, snapshot_of

BIKE, FRIDGE, FRYER = (
    "삼천리 자전거|출퇴근용",
    "삼성 냉장고|이사로 내놓아요",
    "필립스 에어프라이어|두 번 사용",
)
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
        "자전거구함|",
        "자전거 삽니당|",
        "자전거 구해봐용|",
        "중고자전거매입|",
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


@pytest.mark.parametrize(
    ("typed", "thing", "other", "rule"),
    [
        ("자전거", "삼천리 자전거|", "자전거 구해요|", "role"),
        ("15조", "제15조(환불)|", "제6조|15조에 따른다", "article"),
        ("아이폰 15", "아이폰 15|", "아이폰 14|", "model_number"),
        ("아이폰 13", "아이폰 13 미개봉|배터리 90프로", "아이폰13미니|", "model_number"),
        ("아이폰 13 pro", "아이폰 13프로|", "아이폰 13 Pro Max|", "model_number"),
        ("아이폰 13 pro max", "아이폰 13 pro max|", "아이폰 13 프로|", "model_number"),
        ("갤럭시 s24", "갤럭시 S24|", "갤럭시 S24+|", "model_number"),
    ],
)
def test_each_rule_reports_its_own_factor(typed, thing, other, rule):
    index = snapshot_of([thing, other]).index
    kept, demoted = keyword_scores.score(understand(typed, index, SYNONYMS, listings=True), index).rules[rule]
    assert 0 < demoted < kept == 1


def test_no_rule_applies_to_a_sentence():
    index = snapshot_of([BIKE]).index
    assert (
        keyword_scores.score(
            understand("자전거는 어디에 세우나요?", index, SYNONYMS, listings=True), index
        ).rules
        == {}
    )


def role_factor(typed, listing):
    index = snapshot_of([listing]).index
    return keyword_scores.score(understand(typed, index, SYNONYMS, listings=True), index).rules["role"][0]


@pytest.mark.parametrize(
    ("typed", "listing"),
    [
        ("가습기", "가습기 판매입니다|"),
        ("조명", "매입형 조명|"),
        ("마스크", "마스크 50매입|"),
        ("어댑터", "110v -> 220v 어댑터|"),
        ("갤럭시워치", "갤럭시워치5 40mm 배터리 97|"),
        ("태블릿", "태블릿 배터리 양호|"),
        ("공구함", "철제 공구함|"),
        ("리클라이너", "1인용 리클라이너|"),
        ("프라다", "프라다 가방|"),
        ("식탁", "북유럽 원목 세라믹 대리석 식탁 테이블 책상|"),
    ],
)
def test_an_honest_title_is_no_less_than_a_mention(typed, listing):
    assert role_factor(typed, listing) >= 0.69


def test_without_listings_only_a_cited_article_has_a_rule():
    index = snapshot_of(["환불받고 싶어요|", "제3조(환불)|"]).index
    assert understand("환불", index, SYNONYMS).product is None
    assert keyword_scores.score(understand("3조", index, SYNONYMS), index).rules.keys() == {"article"}


@pytest.mark.parametrize(
    ("typed", "wanted", "other"),
    [
        ("아이패드 11 pro", "아이패드11프로|", "아이패드12 Pro|"),
        ("아이폰 13 pro max", "아이폰13프로맥스|", "아이폰12 pro Max|"),
        ("아이폰13프로맥스", "iPhone 13 Pro Max|", "아이폰12프로맥스|"),
        ("galaxy s22 ultra", "갤럭시S22울트라|", "Galaxy S21 Ultra|"),
        ("노트10+", "갤럭시 노트10 플러스|", "갤럭시 노트10|"),
    ],
)
@pytest.mark.parametrize("listings", [True, False])
def test_a_model_is_found_across_spacing_and_scripts(typed, wanted, other, listings):
    assert keyword_search(snapshot_of([other, wanted, BIKE]), typed, listings=listings)[0][0] == wanted
