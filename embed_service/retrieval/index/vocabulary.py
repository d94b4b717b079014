"""The words of some documents, searchable by spelling and by sound. Each view is built on first use."""

import re
import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial

from cachetools import LRUCache, cached
from rapidfuzz import process
from rapidfuzz.distance import OSA

from embed_service.retrieval.index.arrays import Ints
from embed_service.retrieval.text.hangul import blur, to_keys
from embed_service.retrieval.text.sounds import readings, sound, spellings
from embed_service.retrieval.text.words import CACHED_WORDS, name_term

# Whole queries seldom repeat, but their words do.
REMEMBERED_LOOK_UPS = 512
# About 15 lists of 300 titles. With every view built, a character takes about 80 bytes.
SHARED_CHARS = 100_000


# Each Rank has a vocabulary of its own, made of words that earlier ones had too.
_keys_of = lru_cache(CACHED_WORDS)(to_keys)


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
        """Without the words whose terms are gone, so that deleted text does not pile up."""
        held = set(terms.tolist())
        return Vocabulary("".join(f"{name}\n" for name in self.lines.split() if name_term(name) in held))

    def matching(self, pattern: str) -> set[str]:
        return set(re.findall(f"\n({pattern})(?=\n)", f"\n{self.lines}"))

    def containing(self, part: str) -> Iterator[str]:
        end = 0
        while (at := self.lines.find(part, end)) >= 0:
            end = self.lines.index("\n", at)
            yield self.lines[self.lines.rfind("\n", 0, at) + 1 : end]

    def hangul_starting(self, keys: str) -> list[str]:
        """The words whose typing begins with these keys."""
        all_keys, names = self._in_typing_order
        return names[_starting(keys, all_keys)]

    def latin_starting(self, letters: str) -> list[str]:
        return self._latin[_starting(letters, self._latin)]

    def with_capitals(self, name: str) -> list[str]:
        return self._capitalised.get(name, [])

    def near_latin(self, typed: str, edits: int) -> set[str]:
        return {self._latin[at] for at in _within(typed, self._latin, edits)}

    def near_hangul(self, typed: str, edits: int) -> set[str]:
        """Words within so many keystrokes, not counting those between letters that sound alike."""
        keys = _blurred_keys(typed)
        lengths = range(len(keys) - edits, len(keys) + edits + 1)
        groups = (self._by_length[length] for length in lengths if length in self._by_length)
        return {names[at] for all_keys, names in groups for at in _within(keys, all_keys, edits)}

    def in_other_script(self, typed: str) -> set[str]:
        if not typed.isascii():
            return self._latin_spellings(typed)
        return {name for heard in readings(typed, self._sounds) for name in self._by_sound[heard]}

    @cached_property
    def _latin(self) -> list[str]:
        return sorted(filter(str.islower, self._ascii))

    @cached_property
    def _ascii(self) -> set[str]:
        return set(self.lines.encode("ascii", "ignore").decode().split())

    @cached_property
    def _capitalised(self) -> dict[str, list[str]]:
        by_lower = defaultdict(list)
        for name in self._ascii.difference(self._latin):
            by_lower[name.lower()].append(name)
        return by_lower

    @cached_property
    def _in_typing_order(self) -> tuple[list[str], list[str]]:
        pairs = sorted(zip(map(_keys_of, self._hangul), self._hangul, strict=True))
        return [keys for keys, _ in pairs], [name for _, name in pairs]

    @cached_property
    def _latin_spellings(self) -> Callable[[str], set[str]]:
        return lru_cache(REMEMBERED_LOOK_UPS)(partial(spellings, latin_words=self._latin))

    @cached_property
    def _hangul(self) -> list[str]:
        return [name for name in set(self.lines.split()) if name >= "가"]

    @cached_property
    def _by_length(self) -> dict[int, tuple[list[str], list[str]]]:
        """The blurred keys of the Hangul words, and those words, by the number of keys."""
        groups: dict[int, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for name, keys in zip(self._hangul, map(_blurred_keys, self._hangul), strict=True):
            all_keys, names = groups[len(keys)]
            all_keys.append(keys)
            names.append(name)
        return dict(groups)

    @cached_property
    def _by_sound(self) -> dict[str, list[str]]:
        by_sound = defaultdict(list)
        for name, heard in zip(self._hangul, map(sound, self._hangul), strict=True):
            by_sound[heard].append(name)
        return by_sound

    @cached_property
    def _sounds(self) -> list[str]:
        return sorted(self._by_sound)


@cached(LRUCache(SHARED_CHARS, lambda kept: len(kept.lines) + REMEMBERED_LOOK_UPS), lock=threading.Lock())
def shared_vocabulary(parts: frozenset[str]) -> Vocabulary:
    """Backends rank the same items for query after query, in any order, so the views are kept."""
    return Vocabulary("".join(parts))


def _starting(prefix: str, ordered: list[str]) -> slice:
    return slice(bisect_left(ordered, prefix), bisect_left(ordered, f"{prefix}\x7f"))


def _within(typed: str, words: list[str], edits: int) -> list[int]:
    found = process.extract(typed, words, scorer=OSA.distance, score_cutoff=edits, limit=None)
    return [at for _, _, at in found]
