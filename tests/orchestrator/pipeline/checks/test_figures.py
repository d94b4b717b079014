import pytest

from orchestrator.pipeline.checks.figures import PriceCheck
from orchestrator.pipeline.evidence.retriever import Section
from orchestrator.pipeline.turn import TurnInput

FARES = "요금은 5kg 이하 3,500원, 20kg 이하 5,500원이고 제주는 3,000원이 추가됩니다."


@pytest.mark.parametrize(
    ("message", "quote", "answer", "invented"),
    [
        ("얼마예요?", FARES, "99,000원입니다.", True),
        ("5kg은 얼마예요?", FARES, "4,200원입니다.", True),
        ("How much?", "Shipping is $4.50.", "It is $7.", True),
        ("얼마예요?", FARES, "3천5백 원이고 제주는 3천 원이 붙어 6,500원이에요.", False),
        ("얼마예요?", FARES, "왕복 13,000원이고, 무거우면 2,000원 더 들어요.", False),
        ("20개 보내면요?", FARES, "7만 원이에요.", False),
        ("보상은요?", FARES, "최대 500,000원이고 2주쯤 걸려요.", False),
        ("12,345원 냈어요", FARES, "8,845원을 더 내셨어요.", False),
        ("수수료는요?", "수수료는 3%입니다.", "예를 들어 7만 원이면 2,100원이에요.", False),
        ("얼마예요?", "가입비는 오만 원입니다.", "50,000원이에요.", False),
    ],
)
def test_a_price_must_be_stated_or_follow_by_arithmetic(message, quote, answer, invented):
    sections = [Section("a", "", quote), Section("b", "", "최대 50만 원까지 보상합니다.")]
    assert PriceCheck(sections, TurnInput(message)).is_invented(answer, [quote]) == invented
