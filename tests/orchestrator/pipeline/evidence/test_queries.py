import pytest

from orchestrator.pipeline.evidence.queries import parts_of


@pytest.mark.parametrize(
    ("message", "count"),
    [
        ("노쇼 기준이 뭐고 점수는 얼마나 깎여요?", 2),
        ("착불 돼요? 그리고 반품은 며칠 안에 해요?", 2),
        ("배송비, 수수료, 탈퇴 방법 알려 주세요", 3),
        ("How much is shipping and when do points expire?", 2),
        ("교환하고 싶은데 어떻게 해요?", 0),
        ("물건을 받았고 하자가 있어요. 반품 되나요??", 0),
        ("언제까지 보내야 하는지 알려 주세요", 0),
        ("내가 방금 뭐라고 했지?", 0),
        ("친구랑 계정을 같이 써도 돼요?", 0),
    ],
)
def test_only_several_questions_are_split(message, count):
    assert len(parts_of(message)) == count
