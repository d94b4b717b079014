from hypothesis import given
from hypothesis import strategies as st

from orchestrator.pipeline.checks.grounding import Draft, Quote, checked_sources
from orchestrator.pipeline.evidence.retriever import Section


@given(st.text("가나다 1\n", min_size=1), st.text("가나다 1\n"))
def test_a_source_always_stands_in_its_section(text, quote):
    sources = checked_sources(Draft(answer="", quotes=[Quote(quote=quote)]), [Section("a", "", text)])
    assert all(source.quote in text for source in sources or [])
