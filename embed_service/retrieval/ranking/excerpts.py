"""Picks the part of a document that matched."""

from collections.abc import Sequence

import numpy as np

from embed_service.retrieval.index.arrays import Floats
from embed_service.retrieval.index.corpus import Document, cosines
from embed_service.retrieval.text.passages import readable, titled
from embed_service.retrieval.text.words import Word, fold
from service_kit.text import normalize

# A hit holds the whole of a document up to this long.
EXCERPT_CHARS = 2_000
MOST_QUERY_WORDS = 24
VECTOR_SHARE = 0.3


def best_passage(document: Document, words: Sequence[Word], query: Floats | None) -> int:
    """The passage with the most of the query's rarer words; its vector settles close calls."""
    if len(document.spans) == 1:
        return 0
    text = normalize("NFC", document.text)
    passages = [fold(text[start:end]) for start, end in document.spans]
    wanted = list(dict.fromkeys(term for word in words if word.content for term in word.nouns or [word.stem]))
    holds = np.array(
        [[term in passage for passage in passages] for term in wanted[:MOST_QUERY_WORDS]], np.float32
    )
    scores = np.zeros(len(passages), np.float32)
    if holds.any():
        counts = holds.sum(axis=1)
        rarity = np.log1p(len(passages) / counts.clip(min=1)) * (counts > 0)
        scores += rarity @ holds / rarity.sum()
    if query is not None and len(document.vectors):
        closeness = cosines(document.vectors, query)
        scores += VECTOR_SHARE * (closeness - closeness.min()) / (np.ptp(closeness) or 1)
    return int(scores.argmax())


def matched_text(document: Document, words: Sequence[Word], query: Floats | None) -> str:
    """What the reranker reads."""
    start, end = document.spans[best_passage(document, words, query)]
    return readable(titled(document.title, normalize("NFC", document.text)[start:end]))


def excerpt(document: Document, words: Sequence[Word], query: Floats | None) -> str:
    """The whole text, or the best passage with as many neighbours as fit."""
    if len(document.text) <= EXCERPT_CHARS or len(text := normalize("NFC", document.text)) <= EXCERPT_CHARS:
        return document.text
    spans = document.spans
    best = best_passage(document, words, query)
    start, end = spans[best]
    for distance in range(1, len(spans)):
        before = end - start
        if best + distance < len(spans) and spans[best + distance][1] - start <= EXCERPT_CHARS:
            end = spans[best + distance][1]
        if best >= distance and end - spans[best - distance][0] <= EXCERPT_CHARS:
            start = spans[best - distance][0]
        if end - start == before:
            break
    return text[start:end].strip()
