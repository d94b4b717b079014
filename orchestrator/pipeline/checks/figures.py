"""The figure rule: a figure passes if a source holds it, in any equal form."""

import re
from collections.abc import Iterable

from orchestrator.pipeline.turn import TurnInput
from service_kit.quantities import Quantity, read_quantities

# Not claims: a list's numbering, and turns of speech.
_NO_FIGURE = re.compile(
    r"^ *\d{1,2}[.)] |(?:좋은|즐거운|행복한|편안한) 하루|하루 ?(?:종일|빨리)|한 가지|한 번 더|다시 한 번"
    r"|한 번(?= \w+ ?[보봐])|두 (?:분|사람)|have a \w+ day",
    re.MULTILINE | re.IGNORECASE,
)
# A figure this near the end of an unfinished text may still grow: 3만 into 3만 5천 원.
_GROWING_CHARS = 14


def users_words(asked: TurnInput) -> list[str]:
    return [asked.message, *asked.earlier, *(f"{key}: {value}" for key, value in asked.profile.items())]


class FigureRule:
    def __init__(self, sources: Iterable[str]) -> None:
        self._known = [quantity for text in sources for quantity in read_quantities(text)]

    def unsupported(self, answer: str) -> list[str]:
        return list(dict.fromkeys(answer[each.start : each.end] for each in self._unsupported(answer)))

    def passing_start(self, answer: str, *, is_finished: bool) -> str:
        """As much of an answer as may be shown before the small model has seen it."""
        held = self._unsupported(answer)
        if not is_finished:
            # With a unit after it, a word such as 다섯 shows itself as a number.
            for text in (answer, answer[: answer.rfind(" ") + 1]):
                held += [
                    each for each in read_quantities(f"{text}개") if each.end > len(answer) - _GROWING_CHARS
                ]
        return answer[: min((each.start for each in held), default=None)]

    def _unsupported(self, answer: str) -> list[Quantity]:
        idioms = [match.span() for match in _NO_FIGURE.finditer(answer)]
        return [
            figure
            for figure in read_quantities(answer)
            if not any(start <= figure.start < end for start, end in idioms)
            and not any(map(figure.follows_from, self._known))
        ]
