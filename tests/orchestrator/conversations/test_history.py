from hypothesis import given
from hypothesis import strategies as st

from orchestrator.claude.requests import Message
from orchestrator.conversations.history import first_turn_shown, for_prompt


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
