"""Texts that calibrate the int8 engine and check an engine against a reference."""

import random
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from embed_service.models.engine import Floats, Tokens
from embed_service.models.spec import ModelSpec
from embed_service.models.tokenizer import GeneralSplitter, Tokenizer

FILE = Path(__file__).with_suffix(".toml")

MEAN_COSINE = 0.995
MINIMUM_COSINE = 0.97
# The least cosine between a text's vector when embedded alone and when embedded in a batch.
BATCH_COSINE = 0.999


@dataclass(frozen=True)
class Agreement:
    mean: float
    minimum: float

    @classmethod
    def between(cls, vectors: Floats, reference: Floats) -> "Agreement":
        cosines = np.sum(vectors * reference, axis=1)
        return cls(float(cosines.mean()), float(cosines.min()))

    @property
    def passes(self) -> bool:
        return self.mean >= MEAN_COSINE and self.minimum >= MINIMUM_COSINE

    def __str__(self) -> str:
        return f"mean cosine {self.mean:.4f}, minimum {self.minimum:.4f}"


def check_texts() -> list[str]:
    """Short texts, a middling one, and one longer than any window."""
    texts = _read("check")
    return [*texts, " ".join(texts[4:10]), "\n".join(texts * 3)]


def check_tokens(spec: ModelSpec, tokenizer: Tokenizer) -> list[Tokens]:
    return _encode(spec, tokenizer, check_texts())


def calibration_tokens(spec: ModelSpec, splitter: GeneralSplitter) -> list[Tokens]:
    """Very short texts give the most extreme values, so most of these are a few random words."""
    texts, chance = _read("calibration"), random.Random(0)
    words = " ".join(texts).split()
    long = [" ".join(chance.sample(texts, count)) for count in (3, 3, 6, 6, 12, 40)]
    phrases = [" ".join(chance.sample(words, chance.randint(1, 3))) for _ in range(250)]
    vocabulary = range(splitter.rules.get_vocab_size(with_added_tokens=False))
    rare = [splitter.rules.decode(chance.choices(vocabulary, k=3)) for _ in range(150)]
    return _encode(spec, Tokenizer(spec, splitter), [*texts, *long, *phrases, *rare])


def _encode(spec: ModelSpec, tokenizer: Tokenizer, texts: list[str]) -> list[Tokens]:
    if spec.pooling != "score":
        return tokenizer.encode(texts[::2], "query") + tokenizer.encode(texts[1::2], "passage")
    # Every other query is the start of its passage, so that both high and low scores occur.
    queries = [texts[index - index % 2][:20] for index in range(len(texts))]
    return [tokenizer.encode_pairs(query, [text])[0] for query, text in zip(queries, texts, strict=True)]


def _read(name: str) -> list[str]:
    return list(tomllib.loads(FILE.read_text("utf-8"))[name])
