"""The pure checks on text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.claude.requests import Message
from orchestrator.config.loading import load_config
from orchestrator.conversations.history import first_turn_shown, for_prompt
from orchestrator.pipeline.evidence import Section
from orchestrator.pipeline.grounding import Draft, Quote, checked_sources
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
