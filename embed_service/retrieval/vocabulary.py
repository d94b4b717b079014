"""The words of some documents, searchable by spelling and by sound. Each view is built on first use."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from embed_service.retrieval import sounds
from embed_service.retrieval.hangul import blur, to_keys
from embed_service.retrieval.postings import Ints
from embed_service.retrieval.words import CACHED_WORDS, read, spelling

# Each Rank has a vocabulary of its own, made of words that earlier ones had too.
_sound = lru_cache(CACHED_WORDS)(sounds.sound)


@lru_cache(CACHED_WORDS)
def _blurred_keys(hangul: str) -> str:
    return blur(to_keys(hangul))


class Vocabulary:
    def __init__(self, lines: str) -> None:
        """`lines` holds a Hangul or an ASCII word on each line, and may repeat them."""
        self.lines = lines

    @classmethod
    def without_repeats(cls, parts: Iterable[str]) -> "Vocabulary":
        return cls("".join(f"{name}\n" for name in set("".join(parts).split())))

    def held_by(self, terms: Ints) -> "Vocabulary":
        """Without the words that `terms` can no longer spell, so that deleted text does not pile up."""
        held = set(terms.tolist())
        return Vocabulary(
            "".join(f"{name}\n" for name in self.lines.split() if held.issuperset(spelling(read(name))))
        )

    def matching(self, pattern: str) -> set[str]:
        return set(re.findall(f"\n({pattern})(?=\n)", f"\n{self.lines}"))

    def near_latin(self, typed: str, edits: int) -> set[str]:
        found = process.extract(typed, self._latin, scorer=OSA.distance, score_cutoff=edits, limit=None)
        return {name for name, _, _ in found}

    def near_hangul(self, typed: str, edits: int) -> set[str]:
        """Words within so many keystrokes, not counting those between letters that sound alike."""
        found = process.extract(
            _blurred_keys(typed), self._blurred, scorer=OSA.distance, score_cutoff=edits, limit=None
        )
        return {self._hangul[at] for _, _, at in found}

    def in_other_script(self, typed: str) -> set[str]:
        if not typed.isascii():
            return sounds.spellings(typed, self._latin)
        return {name for heard in sounds.readings(typed, self._sounds) for name in self._by_sound[heard]}

    @cached_property
    def _latin(self) -> list[str]:
        return sorted(set(self.lines.encode("ascii", "ignore").decode().split()))

    @cached_property
    def _hangul(self) -> list[str]:
        return [name for name in set(self.lines.split()) if name >= "가"]

    @cached_property
    def _blurred(self) -> list[str]:
        return list(map(_blurred_keys, self._hangul))

    @cached_property
    def _by_sound(self) -> dict[str, list[str]]:
        by_sound = defaultdict(list)
        for name, heard in zip(self._hangul, map(_sound, self._hangul), strict=True):
            by_sound[heard].append(name)
        return by_sound

    @cached_property
    def _sounds(self) -> list[str]:
        return sorted(self._by_sound)
