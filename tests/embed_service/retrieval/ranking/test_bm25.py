import math

import numpy as np
import pytest

from embed_service.retrieval.ranking import bm25


def test_a_rare_term_weighs_more_and_no_weight_is_negative():
    assert bm25.idf(np.array([1, 10]), 10) == pytest.approx([math.log(11 / 1.5), math.log(11 / 10.5)])


def test_repeats_level_off_and_a_long_document_counts_for_less():
    counts, lengths = np.array([1, 3, 1e6, 1]), np.array([1, 1, 1, 2])
    assert bm25.saturation(bm25.frequency(counts, lengths, b=0.5), k1=1) == pytest.approx(
        [1, 1.5, 2, 0.8], rel=1e-4
    )
