"""How far to trust a model's vectors, measured on a small bundled set of questions and answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal, get_args

import numpy as np

from embed_service.retrieval.index.arrays import Floats

Language = Literal["ko", "en"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
PROBE = files(__package__).joinpath("probe.tsv").read_text("utf-8")

# The vectors' weight is interpolated from the model's mean reciprocal rank on the probe.
PROBE_RANKS = (0.1, 0.5, 0.85)
VECTOR_WEIGHTS = (0.1, 0.3, 0.7)


@dataclass(frozen=True)
class Calibration:
    # The vector's share of a hybrid score.
    weight: float
    # The cosine of two texts that have nothing in common.
    background: float
    # From here up a cosine is evidence by itself.
    least_cosine: float


def language_of(query: str) -> Language:
    return "ko" if re.search("[가-힣ㄱ-ㅣ]", query) else "en"


def probe_texts(language: Language) -> tuple[Sequence[str], Sequence[str]]:
    """Questions, and the answer to each."""
    rows = [line.split("\t") for line in PROBE.splitlines() if line.startswith(language)]
    return [row[1] for row in rows], [row[2] for row in rows]


def calibrate(questions: Floats, answers: Floats) -> Calibration:
    cosines = questions @ answers.T
    ranks = (cosines >= cosines.diagonal()[:, None]).sum(axis=1)
    wrong = cosines[~np.eye(len(cosines), dtype=bool)]
    return Calibration(
        weight=round(float(np.interp((1 / ranks).mean(), PROBE_RANKS, VECTOR_WEIGHTS)), 2),
        background=round(float(np.median(wrong)), 3),
        least_cosine=round(float(np.quantile(wrong, 0.99)), 3),
    )
