import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from service_kit.text import clean, normalize, without_invisible


@given(st.sampled_from(["NFC", "NFKC", "NFD"]), st.text(max_size=60))
def test_ordinary_text_is_normalised_as_by_the_standard_library(form, text):
    assert normalize(form, text) == unicodedata.normalize(form, text)


def test_hangul_is_composed_on_both_sides_of_a_long_rule():
    text = f"환불{'-' * 200}규정"
    assert normalize("NFC", unicodedata.normalize("NFD", text)) == text


def test_a_kept_text_loses_pasted_noise_but_not_its_emoji():
    family = "👨\u200d👩\u200d👧 ❤\ufe0f"
    assert clean(f"\ufeff냉\u200b장\x00고\t{family}\n") == f"냉장고\t{family}\n"


def test_a_compared_text_loses_joiners_too():
    assert without_invisible("내\u200d부\ufe0f \u202a메\xad모") == "내부 메모"
