"""A word processor's automatic numbers, which are often all that says 제3조."""

import re
from dataclasses import dataclass, field

CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"
SYLLABLES = "가나다라마바사아자차카타파하"
LETTERS = "abcdefghijklmnopqrstuvwxyz"
ROMAN = "ⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩⅪⅫ"
BULLET = "-"


@dataclass(frozen=True, slots=True)
class Level:
    # `제%1조` in Word and `제^1조` in HWP. The digit names the level whose count stands there.
    pattern: str
    numerals: str = ""
    start: int = 1
    restarts: bool = True


@dataclass(slots=True)
class Numbering:
    levels: list[Level]
    counts: dict[int, int] = field(default_factory=dict)

    def next(self, depth: int) -> str:
        if depth >= len(self.levels):
            return ""
        self.counts[depth] = self.counts.get(depth, self.levels[depth].start - 1) + 1
        for deeper in range(depth + 1, len(self.levels)):
            if self.levels[deeper].restarts:
                self.counts.pop(deeper, None)
        return re.sub(r"[%^]([1-9])", self._numeral, self.levels[depth].pattern) + " "

    def _numeral(self, place: re.Match[str]) -> str:
        index = min(int(place[1]), len(self.levels)) - 1
        count, numerals = self.counts.get(index, 1), self.levels[index].numerals
        return numerals[count - 1] if 0 < count <= len(numerals) else str(count)
