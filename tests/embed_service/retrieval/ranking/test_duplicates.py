import pytest

from embed_service.retrieval.ranking.duplicates import Evidence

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
    assert Evidence(RULE.replace(old, new)).repeats(Evidence(RULE)) == repeats


def test_one_word_tells_short_texts_apart():
    year = Evidence("작년 태풍 피해 액수")
    assert not Evidence("작년 여름 태풍 피해 액수").repeats(year)
    assert Evidence("작년의 태풍 피해 액수는?").repeats(year)
