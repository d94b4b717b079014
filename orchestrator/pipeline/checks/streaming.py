"""The checks on an answer that is still being written."""

from collections.abc import Callable

from pydantic_core import from_json

from orchestrator.pipeline.checks.figures import PriceCheck, without_unfinished_price
from orchestrator.pipeline.checks.grounding import Draft, checked_sources
from orchestrator.pipeline.evidence.retriever import Section
from orchestrator.text import clean


def stream_once_checked(
    emit: Callable[[str], None], sections: list[Section], prices: PriceCheck
) -> Callable[[str], None]:
    """Passes the answer on as it grows, but only after complete quotes that stand in the sections."""
    sent, supported = "", None

    def on_text(text: str) -> None:
        nonlocal sent, supported
        try:
            fields = from_json(text, allow_partial="trailing-strings")
            draft = Draft.model_validate(fields)
        except ValueError:
            return
        if supported is None:
            before = list(fields)[: list(fields).index("answer")]
            complete = "kind" in before and "quotes" in before
            supported = complete and not draft.declines and bool(checked_sources(draft, sections))
        answer = without_unfinished_price(clean(draft.answer))
        supported = supported and not prices.is_invented(answer, [each.quote for each in draft.quotes])
        if supported and answer != sent and answer.startswith(sent):
            emit(answer[len(sent) :])
            sent = answer

    return on_text
