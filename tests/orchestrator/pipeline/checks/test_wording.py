import pytest

from orchestrator.config.loading import load_config
from orchestrator.pipeline.checks.wording import broken_rule
from tests.orchestrators import EXAMPLES

CHECKS = load_config(EXAMPLES / "pet/pet.toml").validator
SOURCES = ["time: 2026-12-24 09:10, kind: 투약, note: 귀약 3방울", "5살인데 200mg짜리를 먹었어요"]


@pytest.mark.parametrize(
    "answer",
    [
        "포도는 빼고 사과는 줘도 돼요.",
        "타이레놀은 절대 먹이면 안 돼요.",
        "네 잘못이 아니야.",
        "12월 24일에 귀약을 세 방울 넣었어.",
        "200mg이면 바로 병원에 가세요.",
    ],
)
def test_warnings_and_figures_from_the_sources_pass(answer):
    assert broken_rule(answer, CHECKS, SOURCES, has_records=True) is None


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("", "empty"),
        ("병원에 갈 필요  없어요.", "banned"),
        ("타이레놀을 반 알 먹여 보세요.", "반 알"),
        ("아스피린 10mg/kg 정도면 됩니다.", "10mg"),
        ("귀약은 5방울 넣으세요.", "5방울"),
        ("11월 24일에 귀약을 넣었어.", "11월 24일"),
    ],
)
def test_a_banned_phrase_and_a_dose_or_date_without_a_source_are_stopped(answer, cause):
    assert cause in broken_rule(answer, CHECKS, SOURCES, has_records=True)


def test_a_date_that_is_not_about_records_is_left_to_the_small_model():
    assert broken_rule("1월 18일까지 반품할 수 있어요.", CHECKS, []) is None
