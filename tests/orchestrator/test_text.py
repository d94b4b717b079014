from hypothesis import given
from hypothesis import strategies as st

from orchestrator.text import sentence_spans, squash


@given(st.text("가다요.!? \n13"))
def test_sentences_lose_nothing(text):
    assert squash("".join(text[start:end] for start, end in sentence_spans(text))) == squash(text)
