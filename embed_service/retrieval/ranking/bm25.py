"""The formulas of Okapi BM25 (Robertson et al., "Okapi at TREC-3", 1994)."""

import numpy as np
from numpy.typing import NDArray

from embed_service.retrieval.index.arrays import Floats


def idf(holders: NDArray[np.intp], documents: int) -> Floats:
    """ln(1 + (N - n + 0.5) / (n + 0.5)), for a term in n of N documents.

    The added 1 is Lucene's (BM25Similarity). It keeps the weight of a very common term positive.
    """
    return np.log1p((documents - holders + 0.5) / (holders + 0.5)).astype(np.float32)


def frequency(counts: NDArray[np.uint8], relative_lengths: Floats, b: float) -> Floats:
    """tf / (1 - b + b dl / avgdl). `relative_lengths` is dl / avgdl."""
    return (counts / (1 - b + b * relative_lengths)).astype(np.float32, copy=False)


def saturation(frequencies: Floats, k1: float) -> Floats:
    """f (k1 + 1) / (f + k1). Taken in two steps, as BM25F does (Robertson, Zaragoza and Taylor, 2004)."""
    saturated: Floats = frequencies * (k1 + 1) / (frequencies + k1)
    return saturated
