import unicodedata
from itertools import chain, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embed_service.retrieval.analysis import analyse
from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.query.highlights import spans
from embed_service.retrieval.query.understanding import understand
from tests.embed_service.retrieval.building import SYNONYMS


def spans_of(typed, text):
    return spans(text, understand(typed, KeywordIndex.of([analyse("", text)]), SYNONYMS))


@pytest.mark.parametrize(
    ("typed", "text", "marked"),
    [
        ("자전거", "🚲👩‍💻 전기자전거를 팝니다", ["자전거"]),
        ("자정거", "접이식 자전거", ["자전거"]),
        ("핸드폰", "휴대폰 팔아요", ["휴대폰"]),
        ("다이슨", "Straße ＤＹＳＯＮ V8", ["ＤＹＳＯＮ"]),
        ("무선청소기", "무선 청소기", ["무선 청소기"]),
        ("refund", "Refunds are final", ["Refunds"]),
        ("환불은 어떻게 하나요?", "환불을 하려면 어떻게", ["환불"]),
        ("책", "이 책을 책상 위에", ["책"]),
        ("50000원 쿠폰", "3만원 또는 5만 쿠폰", ["원", "5만", "쿠폰"]),
        ("계약", "1만원짜리 契約의 해지", ["契約"]),
        ("as", "무상 A/S 가능", ["A/S"]),
        ("냉장고", "새\u200b 냉\u200b장고", ["냉\u200b장고"]),
        ("냉장고", unicodedata.normalize("NFD", "김치냉장고를"), [unicodedata.normalize("NFD", "냉장고")]),
        ("우산", "가나다 " * 900 + "우산", ["우산"]),
        ("우산", "자전거", []),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_matched_is_marked_in_the_text_as_it_is(typed, text, marked):
    assert [text[start:end] for start, end in spans_of(typed, text)] == marked


TEXT = st.lists(
    st.text(max_size=3)
    | st.sampled_from([" ", "자전거", "5만원", "오만원", "입·출금", "S24+", "契約", "ﬁ", "㈜", "\u1161"])
).map("".join)


@given(TEXT, TEXT)
def test_spans_are_in_order_and_inside_the_text(typed, text):
    edges = [-1, *chain(*spans_of(typed, text + typed)), len(text + typed) + 1]
    assert all(left < right for left, right in pairwise(edges))
