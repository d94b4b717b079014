"""Puts a model's cosines on a common scale, measured on a small bundled set of texts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from typing import Any, Literal, get_args

import numpy as np

from embed_service.retrieval.index.arrays import Floats

Language = Literal["ko", "en"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
# A line holds a language and a question with its answer, or a language and a piece of small talk.
PROBE = files(__package__).joinpath("probe.tsv").read_text("utf-8")

# The vectors' weight is interpolated from the model's mean reciprocal rank on the probe.
PROBE_RANKS = (0.1, 0.5, 0.65, 0.85)
VECTOR_WEIGHTS = (0.05, 0.33, 0.47, 0.58)
# A question on another subject is unlike small talk too, so that alone must not make a passage its answer.
LEAST_CHANCE = -1.0


@dataclass(frozen=True)
class Scale:
    """The cosines of texts that have nothing in common."""

    median: float
    deviation: float

    @classmethod
    def of(cls, cosines: Floats) -> "Scale":
        """Takes every pair but those on the diagonal."""
        unrelated = cosines[~np.eye(len(cosines), dtype=bool)]
        return cls(float(np.median(unrelated)), max(float(unrelated.std()), 1e-4))

    def standardised(self, cosines: Floats) -> Floats:
        return (cosines - self.median) / self.deviation


@dataclass(frozen=True)
class Calibration:
    # The vector's share of a hybrid score.
    weight: float
    passages: Scale
    # Two queries are nearer each other than a query and a passage, so phrasings need their own scale.
    queries: Scale
    small_talk: Sequence[Sequence[float]]
    # The mean cosine of each piece of small talk with its nearest other, and with the probe's answers.
    talk_to_talk: float
    talk_to_passage: float

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Calibration":
        scales: dict[str, Any] = {name: Scale(**fields[name]) for name in ("passages", "queries")}
        return cls(**fields | scales)

    def chance(self, query: Floats) -> float:
        """The standardised cosine for a passage to beat: higher the more the query is like small talk."""
        likeness = (float((self._small_talk @ query).max()) - self.talk_to_talk) / self.queries.deviation
        usual = (self.talk_to_passage - self.passages.median) / self.passages.deviation
        return max(usual + likeness, LEAST_CHANCE)

    @cached_property
    def _small_talk(self) -> Floats:
        return np.array(self.small_talk, np.float32)


def language_of(query: str) -> Language:
    return "ko" if re.search("[가-힣ㄱ-ㅣ]", query) else "en"


def probe_texts(language: Language) -> tuple[list[str], list[str], list[str]]:
    """Questions, the answer to each, and small talk."""
    rows = [line.split("\t")[1:] for line in PROBE.splitlines() if line.startswith(language)]
    pairs = [row for row in rows if len(row) == 2]
    return [row[0] for row in pairs], [row[1] for row in pairs], [row[0] for row in rows if len(row) == 1]


def calibrate(questions: Floats, answers: Floats, small_talk: Floats) -> Calibration:
    cosines = questions @ answers.T
    ranks = (cosines >= cosines.diagonal()[:, None]).sum(axis=1)
    among_talk = small_talk @ small_talk.T
    np.fill_diagonal(among_talk, -1)
    return Calibration(
        weight=round(float(np.interp((1 / ranks).mean(), PROBE_RANKS, VECTOR_WEIGHTS)), 2),
        passages=Scale.of(cosines),
        queries=Scale.of(questions @ questions.T),
        small_talk=small_talk.astype(np.float64).round(5).tolist(),
        talk_to_talk=float(among_talk.max(axis=1).mean()),
        talk_to_passage=float((small_talk @ answers.T).mean()),
    )
