import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from embed_service.retrieval.text.passages import readable, split
from service_kit.text import normalize
from tests.embed_service.retrieval.building import ThreeCharacterTokens

WINDOW = ThreeCharacterTokens()
TEXT = st.lists(
    st.tuples(st.text(max_size=5) | st.sampled_from([" ", "\n\n", "합니다. ", "가"]), st.integers(1, 60)),
    max_size=12,
).map(lambda runs: "".join(text * times for text, times in runs))


@given(TEXT, TEXT)
def test_passages_fit_and_cover_the_text(title, text):
    passages = split(title, text, WINDOW)
    assert all(len(WINDOW.token_ends(passage.text)) <= WINDOW.passage_budget for passage in passages)
    assert "".join(normalize("NFC", text)[passage.start : passage.end] for passage in passages) == normalize(
        "NFC", text
    )


def test_passages_carry_the_title_and_end_with_a_sentence():
    passages = split("환불", "받은 날부터 일주일 안에 신청합니다. " * 20, WINDOW)
    assert len(passages) > 1
    assert all(each.text.startswith("환불\n받은") and each.text.endswith("합니다.") for each in passages)


def test_decomposed_text_gives_the_same_passages():
    text = "환불은 일주일 안에 됩니다. " * 20
    assert split("", unicodedata.normalize("NFD", text), WINDOW) == split("", text, WINDOW)


def test_an_endless_run_of_accents_is_kept_and_does_not_stop_composing():
    accents = "\u0316\u0301" * 200_000
    text = readable(accents + unicodedata.normalize("NFD", "환불"))
    assert (len(text), text[-2:]) == (len(accents) + 2, "환불")
