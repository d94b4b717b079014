"""The figure rule: a figure passes if a source holds it, in any equal form."""

import re
from collections.abc import Iterable

from orchestrator.pipeline.turn import TurnInput
from service_kit.quantities import Quantity, read_quantities

# Not claims: a list's numbering, and turns of speech.
_NO_FIGURE = re.compile(
    r"^ *\d{1,2}[.)] |(?:좋은|즐거운|행복한|편안한) 하루|하루 ?(?:종일|빨리)|한 가지|한 번 더|다시 한 번"
    r"|한 번(?= \w+ ?[보봐])|두 (?:분|사람)(?!까지)|have a \w+ day",
    re.MULTILINE | re.IGNORECASE,
)
# In a source these name a clause or a telephone, so 제3조 does not support 3일.
_LABEL = re.compile(r"^ *\d{1,2}[.)] |\(\d{1,2}\)|제 ?\d+ ?[조항호]|\d{2,4}(?:-\d{3,4}){2}", re.MULTILINE)
_DAYS_MEANT = {"평일|weekday": "월요일 화요일 수요일 목요일 금요일", "주말|weekend": "토요일 일요일"}
# A figure this near the end of an unfinished text may still grow: 3만 into 3만 5천 원.
_GROWING_CHARS = 14


def users_words(asked: TurnInput) -> list[str]:
    return [asked.message, *asked.earlier, *(f"{key}: {value}" for key, value in asked.profile.items())]


class FigureRule:
    def __init__(self, sources: Iterable[str]) -> None:
        self._known: list[Quantity] = []
        self._labels: set[str] = set()
        for text in sources:
            self._labels.update(label.strip() for label in _LABEL.findall(text))
            days = [names for word, names in _DAYS_MEANT.items() if re.search(word, text, re.IGNORECASE)]
            self._known += read_quantities("\n".join([_LABEL.sub(" ", text), *days]))

    def unsupported(self, answer: str) -> list[str]:
        return list(dict.fromkeys(answer[each.start : each.end] for each in self._unsupported(answer)))

    def passing_start(self, answer: str, *, is_finished: bool) -> str:
        """As much of an answer as may be shown before the small model has seen it."""
        held = self._unsupported(answer)
        if not is_finished:
            # Half a word may be half a figure. With a unit after it, a word such as 다섯 shows as a number.
            answer = answer[: answer.rfind(" ") + 1]
            held += [
                each for each in read_quantities(f"{answer}개") if each.end > len(answer) - _GROWING_CHARS
            ]
        return answer[: min((each.start for each in held), default=None)]

    def _unsupported(self, answer: str) -> list[Quantity]:
        idioms = [match.span() for match in _NO_FIGURE.finditer(answer)]
        idioms += [match.span() for match in _LABEL.finditer(answer) if match[0].strip() in self._labels]
        return [
            figure
            for figure in read_quantities(answer)
            if not any(start <= figure.start < end for start, end in idioms)
            and not any(map(figure.follows_from, self._known))
        ]
