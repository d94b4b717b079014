"""Chooses a Search's hits from its ranking."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from embed_service.retrieval.index.arrays import Floats
from embed_service.retrieval.index.corpus import Corpus
from embed_service.retrieval.ranking.duplicates import Evidence, Shown
from embed_service.retrieval.ranking.excerpts import excerpt
from embed_service.retrieval.ranking.fusion import Ranking
from embed_service.retrieval.text.words import Word

# How many places below top_k are searched for something new when the hits repeat each other.
SPARE_CANDIDATES = 500
# Hits past this many are not checked for repeats.
DISTINCT_HITS = 50


class Hits(NamedTuple):
    ranking: Ranking
    excerpts: list[str]


def choose(
    ranking: Ranking, corpus: Corpus, words: list[Word], query: Floats | None, top_k: int, keep_repeats: bool
) -> Hits:
    """Repeats of a better hit go last, so they appear only when nothing else is left."""
    shown = Shown(words)
    fresh: dict[int, str] = {}
    repeats: dict[int, str] = {}
    for at, row in enumerate(ranking.rows.tolist()):
        document = corpus.document(row)
        text, passage = excerpt(document, words, query)
        evidence = Evidence(f"{document.title}\n{text}", document.vectors[passage])
        is_new = len(fresh) >= DISTINCT_HITS or shown.add_if_new(evidence)
        (fresh if is_new else repeats)[at] = text
        if len(fresh) == top_k:
            break
    chosen = fresh | repeats if keep_repeats else fresh
    picked = ranking.take(np.array(list(chosen)[:top_k], np.intp))
    # Scores must still fall down the list.
    return Hits(replace(picked, scores=np.minimum.accumulate(picked.scores)), list(chosen.values())[:top_k])
