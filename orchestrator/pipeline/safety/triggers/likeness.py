"""Catches emergencies that no rule foresaw, by how much they have in common with labelled examples.

This is logistic regression over runs of syllables, English words and the rules' word lists, fitted at start.
"""

import math
import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

_PASSES = 6
_STEP = 0.2
# A long message is read in overlapping pieces, so that its chatter cannot outweigh one sentence.
_PIECE_CHARS = 100
_ENGLISH_STEM = re.compile("([a-z]{1,5})[a-z]*")
# How politely something is said tells nothing of its danger.
_NOISE = re.compile(r"(?:습니다|니다|어요|아요|네요|요|어|다|음)(?=[ .])|[a-z .]")
_BIAS = ""


class Likeness:
    """Every text must be normalised."""

    def __init__(
        self, emergencies: Sequence[str], harmless: Sequence[str], lists: Mapping[str, re.Pattern[str]]
    ) -> None:
        self._lists = lists
        self._weights: dict[str, float] = defaultdict(float)
        labelled = [*((text, 1) for text in emergencies), *((text, 0) for text in harmless)]
        # Sharing equal strings saves 20 MB.
        shared: dict[str, str] = {}
        rows = [
            ([shared.setdefault(each, each) for each in self._features(text)], label)
            for text, label in labelled
        ]
        random.Random(0).shuffle(rows)
        for done in range(_PASSES):
            for features, label in rows:
                step = _STEP / (done + 1) * (label - self._chance(features))
                # Most rows are soon right, and skipping them saves time and memory.
                if abs(step) > 0.001:
                    for feature in features:
                        self._weights[feature] += step

    def score(self, text: str) -> float:
        """From 0, like the harmless examples, to 1."""
        starts = range(0, max(len(text) - _PIECE_CHARS // 2, 1), _PIECE_CHARS // 2)
        return max(self._chance(self._features(text[start : start + _PIECE_CHARS])) for start in starts)

    def _features(self, text: str) -> list[str]:
        syllables, words = _NOISE.sub("", text), _ENGLISH_STEM.findall(text)
        runs = [syllables[at : at + size] for size in (1, 2, 3) for at in range(len(syllables) - size + 1)]
        lists = [f"{{{name}}}" for name, pattern in self._lists.items() if pattern.search(text)]
        return list(dict.fromkeys([_BIAS, *runs, *words, *map(" ".join, pairwise(words)), *lists]))

    def _chance(self, features: list[str]) -> float:
        return 0.5 + 0.5 * math.tanh(sum(self._weights.get(feature, 0.0) for feature in features) / 2)
