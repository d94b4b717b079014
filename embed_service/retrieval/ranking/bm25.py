"""The formulas of Okapi BM25 (Robertson et al., "Okapi at TREC-3", 1994)."""

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.arrays import Floats


def idf(holders: NDArray[np.intp], documents: int) -> Floats:
    """ln(1 + (N - n + 0.5) / (n + 0.5)), for a term in n of N documents.

    The added 1 is Lucene's (BM25Similarity). It keeps the weight of a very common term positive.
    """
    return np.log1p((documents - holders + 0.5) / (holders + 0.5)).astype(np.float32)


def saturation(counts: Floats, relative_lengths: Floats, k1: float, b: float) -> Floats:
    """tf (k1 + 1) / (tf + k1 (1 - b + b dl / avgdl)). `relative_lengths` is dl / avgdl."""
    saturated: Floats = counts * (k1 + 1) / (counts + k1 * (1 - b) + k1 * b * relative_lengths)
    return saturated
