"""Narrows a corpus to a request's candidates. Later steps see nothing else."""

from dataclasses import dataclass, field, replace

import numpy as np

from embed_service.retrieval.index import filters
from embed_service.retrieval.index.arrays import Mask, Rows
from embed_service.retrieval.index.columns import Doubles, Table
from embed_service.retrieval.index.corpus import Corpus
from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.query.conditions import PRICE_KEY, Condition, read_conditions, ruled_out
from embed_service.retrieval.query.synonyms import Synonyms
from embed_service.retrieval.ranking.boosts import distances_km
from embed_service.search.request import Request


@dataclass
class Scope:
    corpus: Corpus
    table: Table
    # Rows outside the scope count as dead in these, so they shape no weight, repair or suggestion.
    index: KeywordIndex
    phrasing_index: KeywordIndex | None
    # The query, less its conditions.
    text: str
    conditions: list[Condition] = field(default_factory=list)
    unknown_keys: list[str] = field(default_factory=list)
    # For every row of the corpus.
    distances: Doubles | None = None

    def rows(self) -> Rows | None:
        """None means every row."""
        return None if self.index.alive is None else np.flatnonzero(self.index.alive)

    def every_row(self) -> Rows:
        return np.arange(self.index.size) if (rows := self.rows()) is None else rows

    def mask_of(self, rows: Rows) -> Mask:
        mask = np.zeros(len(self.index.lengths), bool)
        mask[rows] = True
        return mask

    def keep(self, mask: Mask) -> None:
        alive = mask if self.index.alive is None else mask & self.index.alive
        self.index = replace(self.index, alive=alive)
        self.phrasing_index = self.phrasing_index and replace(self.phrasing_index, alive=alive)


def narrow(corpus: Corpus, request: Request, synonyms: Synonyms) -> Scope:
    table = Table(corpus.columns, corpus.index.alive)
    phrasing_index = corpus.phrasing_index if request.use_phrasings else None
    scope = Scope(corpus, table, corpus.index, phrasing_index, request.text)
    scope.unknown_keys = [key for key in dict.fromkeys(request.keys()) if not table.types(key)]
    if not scope.index.size:
        return scope
    if request.where:
        scope.keep(table.matching(request.where))
    if request.ids:
        scope.keep(scope.mask_of(corpus.rows_of(request.ids)))
    if request.similar_to:
        scope.keep(~scope.mask_of(corpus.rows_of([request.similar_to])))
    if near := request.near:
        places = table.numbers(near.latitude_key), table.numbers(near.longitude_key)
        scope.distances = distances_km(*places, near.latitude, near.longitude)
        if near.within_km:
            scope.keep(scope.distances <= near.within_km)
    if request.listings and request.text:
        _obey_conditions(scope, synonyms)
    return scope


def _obey_conditions(scope: Scope, synonyms: Synonyms) -> None:
    rest, conditions = read_conditions(scope.text)
    # Each is judged against the caller's own filter, whatever the other conditions leave.
    index = scope.index
    for condition in conditions:
        if condition.where:
            # Where nothing has a price, obeying would leave nothing.
            if "number" not in scope.table.types(PRICE_KEY, index.alive):
                continue
            scope.keep(scope.table.matching(filters.parse(condition.where)))
        else:
            scope.keep(~ruled_out(condition, index, synonyms))
        scope.conditions.append(condition)
    if scope.conditions or rest:
        scope.text = rest
