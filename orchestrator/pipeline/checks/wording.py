"""What no reply may say, whatever the small model thinks of it."""

from collections.abc import Sequence

from orchestrator.config.schema import Validator
from orchestrator.text import mentions, squash
from service_kit.quantities import Kind, read_quantities


def broken_rule(
    answer: str, checks: Validator, sources: Sequence[str], *, has_records: bool = False
) -> str | None:
    """`sources` are the reply's quotes, the records and the user's own words."""
    if not squash(answer):
        return "The reply is empty."
    for phrase in checks.banned_phrases:
        if mentions(answer, [phrase]):
            return f"The reply says {phrase!r}, which is banned."
    exact = [
        each for each in read_quantities(answer) if each.is_dose or (has_records and each.kind is Kind.DATE)
    ]
    known = {(each.kind, each.value) for source in sources if exact for each in read_quantities(source)}
    for figure in exact:
        if (figure.kind, figure.value) not in known:
            return f"No source holds {answer[figure.start : figure.end]!r}. Correct it or leave it out."
    return None
