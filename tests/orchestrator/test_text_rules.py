"""The pure checks on text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.claude.requests import Message
from orchestrator.config.loading import load_config
from orchestrator.conversations.history import first_turn_shown, for_prompt
from orchestrator.pipeline.evidence import Section
from orchestrator.pipeline.figures import PriceCheck
from orchestrator.pipeline.grounding import Draft, Quote, checked_sources
from orchestrator.pipeline.turn import Question
from orchestrator.pipeline.validator import broken_rule
from orchestrator.text import sentence_spans, squash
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


@given(st.text("가다요.!? \n13"))
def test_sentences_lose_nothing(text):
    assert squash("".join(text[start:end] for start, end in sentence_spans(text))) == squash(text)


@given(st.text("가나다 1\n", min_size=1), st.text("가나다 1\n"))
def test_a_source_always_stands_in_its_section(text, quote):
    sources = checked_sources(Draft(answer="", quotes=[Quote(quote=quote)]), [Section("a", "", text)])
    assert all(source.quote in text for source in sources or [])


@given(
    st.lists(
        st.tuples(st.sampled_from(["user", "assistant"]), st.sampled_from([0, 1, 900, 20_000])), max_size=80
    )
)
def test_any_history_becomes_a_bounded_one_that_starts_with_the_user(shape):
    kept = for_prompt(Message(role, " " + "가" * length) for role, length in shape)
    assert all(message.content.strip() for message in kept)
    assert [message.role for message in kept[:1]] in ([], ["user"])
    assert sum(len(message.content) for message in kept) <= 24_000


@given(st.integers(0, 5000), st.integers(0, 20))
def test_every_turn_is_in_the_summary_or_in_the_prompt(summarised, newer):
    start = first_turn_shown(summarised + newer, summarised)
    assert summarised + newer - 25 < start <= summarised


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
    assert PriceCheck(sections, Question(message)).is_invented(answer, [quote]) == invented
