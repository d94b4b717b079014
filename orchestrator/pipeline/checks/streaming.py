"""The checks on an answer that is still being written."""

from collections.abc import Callable, Sequence

from pydantic_core import from_json

from orchestrator.pipeline.checks.figures import FigureRule, users_words
from orchestrator.pipeline.checks.grounding import Draft, checked_sources
from orchestrator.pipeline.evidence.retriever import Section
from orchestrator.pipeline.turn import TurnInput
from orchestrator.text import clean


class AnswerStream:
    """Passes an answer on as it grows: after quotes that stand in the sections, up to a new figure."""

    def __init__(self, emit: Callable[[str], None], asked: TurnInput) -> None:
        self._emit = emit
        self._asked = asked
        # Kept between drafts, so that a second one is never joined to the start of the first.
        self._sent = ""

    def listener(self, sections: Sequence[Section]) -> Callable[[str], None]:
        """For one draft. It takes all of Claude's text so far."""
        rules: list[FigureRule | None] = []

        def on_text(text: str) -> None:
            try:
                fields = from_json(text, allow_partial="trailing-strings")
                draft = Draft.model_validate(fields)
            except ValueError:
                return
            if not rules:
                has_quotes = {"kind", "quotes"} <= set(list(fields)[: list(fields).index("answer")])
                rules.append(self._rule_for(draft, sections) if has_quotes else None)
            if rule := rules[0]:
                is_finished = "answer" in from_json(text, allow_partial=True)
                self._send(rule.passing_start(clean(draft.answer), is_finished=is_finished))

        return on_text

    def _rule_for(self, draft: Draft, sections: Sequence[Section]) -> FigureRule | None:
        """None for a draft that is not to be streamed."""
        sources = checked_sources(draft, sections)
        if not sources or draft.kind != "answer" or draft.partial or draft.dangers:
            return None
        return FigureRule([*(source.quote for source in sources), *users_words(self._asked)])

    def _send(self, answer: str) -> None:
        if answer != self._sent and answer.startswith(self._sent):
            self._emit(answer[len(self._sent) :])
            self._sent = answer
