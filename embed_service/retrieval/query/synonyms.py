"""Words that stand for each other: a bundled list, and the operator's own."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from embed_service.retrieval.index.vocabulary import Vocabulary
from embed_service.retrieval.text.words import Word, fold, read

# The most morphemes of a query that are tried as one entry.
LONGEST_ENTRY = 8


@dataclass(frozen=True)
class Synonyms:
    by_key: dict[str, list[str]]

    @classmethod
    def parse(cls, *files: str) -> "Synonyms":
        """A line is `a, b, c` (each finds the others) or `a => b, c` (one way). Raises ValueError."""
        by_key: dict[str, list[str]] = defaultdict(list)
        for text in files:
            for number, line in enumerate(fold(text).splitlines(), 1):
                if line := re.sub(r"(^|\s)#.*", "", line).strip():
                    sources, targets = _sides(line, number)
                    for key in map(_key, sources):
                        by_key[key] += [t for t in targets if _key(t) != key and t not in by_key[key]]
        return cls(dict(by_key))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary("".join(f"{key}\n" for key in self.by_key))

    @cached_property
    def _beginnings(self) -> set[str]:
        return {key[:end] for key in self.by_key for end in range(1, len(key) + 1)}

    def within(self, words: Sequence[Word]) -> Iterator[tuple[str, list[str]]]:
        """Each stretch of the words that has synonyms, however it is spaced, with those synonyms."""
        pieces = [
            (piece, ("" if at else " ") + (word.text if len(word.pieces) == 1 else piece))
            for word in words
            for at, piece in enumerate(word.pieces)
        ]
        for start in range(len(pieces)):
            key = typed = ""
            for piece, written in pieces[start : start + LONGEST_ENTRY]:
                key, typed = key + piece, typed + written
                if key not in self._beginnings:
                    break
                if others := self.by_key.get(key):
                    yield typed.strip(), others


def _key(entry: str) -> str:
    return "".join(piece for word in read(entry) for piece in word.pieces)


def _sides(line: str, number: int) -> tuple[list[str], list[str]]:
    sides = [
        [entry.strip() for entry in re.split("[,\t]", side) if entry.strip()] for side in line.split("=>")
    ]
    if len(sides) > 2 or not all(sides) or sum(map(len, sides)) < 2:
        raise ValueError(f"line {number} must read 'a, b' or 'a => b'")
    if not all(read(entry) for side in sides for entry in side):
        raise ValueError(f"line {number} has an entry with no letter or digit")
    return sides[0], sides[-1]
