from orchestrator.pipeline.checks.grounding import Draft, Quote, checked_sources
from orchestrator.pipeline.evidence.excerpts import excerpts, quotable_spans
from orchestrator.pipeline.evidence.retriever import Section

HEADER, ROW = "| 요금제 | 월 요금 | 비고 |", "| 프리미엄 | 17,000원 | 4명까지 봅니다. 광고 없음 |"
TABLE = f"요금은 표와 같습니다.\n{HEADER}\n|---|---|---|\n| 베이직 | 9,500원 | 혼자 |\n{ROW}\n끝입니다."


def test_a_chosen_row_is_quoted_whole_below_its_header():
    spans = quotable_spans(TABLE)
    assert excerpts(TABLE, spans, [3]) == [f"{HEADER}\n{ROW}"]
    assert excerpts(TABLE, spans, [1]) == [HEADER]
    assert excerpts(TABLE, spans, [4]) == ["끝입니다."]


def test_claudes_quote_of_a_row_gets_the_header():
    draft = Draft(answer="", quotes=[Quote(quote="프리미엄 17,000원")])
    (source,) = checked_sources(draft, [Section("a", "", TABLE)])
    assert source.quote == f"{HEADER}\n{ROW}"


def test_a_row_that_names_its_columns_stands_alone():
    text = "| 지역: 제주 | 편도: 3000원 |\n| 지역: 울릉도 | 편도: 4500원 |"
    assert excerpts(text, quotable_spans(text), [1]) == ["| 지역: 울릉도 | 편도: 4500원 |"]


def test_an_exception_stays_with_its_rule():
    text = "환불은 7일 안에 됩니다. 다만 개봉하면 안 됩니다. 교환은 언제나 됩니다."
    assert excerpts(text, quotable_spans(text), [0]) == ["환불은 7일 안에 됩니다. 다만 개봉하면 안 됩니다."]
