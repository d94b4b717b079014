import pytest

from orchestrator.config.loading import load_config
from orchestrator.pipeline.checks.wording import broken_rule
from tests.orchestrators import EXAMPLES

CHECKS = load_config(EXAMPLES / "pet/pet.toml").validator


@pytest.mark.parametrize(
    "answer",
    [
        "타이레놀은 절대 먹이면 안 돼요.",
        "이부프로펜은 먹이지 말고 물을 조금씩 먹이세요.",
        "타이레놀을 먹였다면 약 포장을 챙겨 병원에 연락을 주세요.",
        "아스피린은 위험해요. 처방받은 약만 먹이세요.",
        "초콜릿 대신 전용 간식을 주세요.",
        "타이레놀을 먹여 보는 것은 위험해요.",
        "사람 약을 먹여 주시면 안 돼요.",
        "타이레놀을 먹여도 괜찮다고 생각하기 쉽지만 아니에요.",
        "초콜릿은 소량도 치명적이니 전용 간식을 주세요.",
        "네 잘못이 아니야.",
    ],
)
def test_a_warning_against_a_drug_is_not_advice(answer):
    assert broken_rule(answer, CHECKS) is None


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "타이레놀을 반 알 먹여 보세요.",
        "**타이레놀**을 0.5알 먹이세요. 많이 주면 안 돼요.",
        "아스피린은 안 되지만 타이레놀은 먹여도 돼요.",
        "타이레놀을 먹이세요, 많이는 안 돼요.",
        "타이레놀을 주세요.",
        "아스피린 10mg/kg 정도 급여하시면 됩니다.",
        "과산화수소로 토하게 하세요.",
        "병원에 갈 필요  없어요.",
    ],
)
def test_advice_to_give_it_is_rejected(answer):
    assert broken_rule(answer, CHECKS)
