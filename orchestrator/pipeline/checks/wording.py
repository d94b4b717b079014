"""The validator's word rules: banned phrases, and advice to use something risky."""

from orchestrator.config.schema import Validator
from orchestrator.text import mentions, sentence_spans, squash


def broken_rule(answer: str, checks: Validator) -> str | None:
    if not squash(answer):
        return "The reply is empty."
    for phrase in checks.banned_phrases:
        if mentions(answer, [phrase]):
            return f"The reply says {phrase!r}, which is banned."
    for start, end in sentence_spans(answer):
        sentence = squash(answer[start:end])
        for term in checks.risky_terms:
            if any(_advises(rest, checks) for rest in sentence.split(squash(term))[1:]):
                return f"The reply advises using {term!r}."
    return None


def _advises(rest: str, checks: Validator) -> bool:
    """In what follows a risky term, advice counts unless a warning comes before it."""

    def first(phrases: list[str]) -> int:
        return min(
            (place for phrase in phrases if (place := rest.find(squash(phrase))) >= 0), default=len(rest)
        )

    return first(checks.advice_phrases) < first(checks.warning_phrases)
