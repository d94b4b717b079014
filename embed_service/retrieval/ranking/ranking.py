"""Rows with their scores, and the signals behind them."""

from typing import NamedTuple

import numpy as np

from embed_service.retrieval.index.arrays import Floats, Mask, Rows


class Ranking(NamedTuple):
    """Parallel arrays. NaN marks a row that a signal did not reach."""

    rows: Rows
    scores: Floats
    # By their names on the wire. One whose stage did not run is absent.
    signals: dict[str, Floats]
    # What each rule or boost added to the scores.
    adjustments: dict[str, Floats]

    def take(self, which: Rows | Mask | slice) -> "Ranking":
        return Ranking(
            self.rows[which],
            self.scores[which],
            {name: values[which] for name, values in self.signals.items()},
            {name: values[which] for name, values in self.adjustments.items()},
        )

    def scaled(self, name: str, factors: Floats) -> "Ranking":
        """Applies a rule or a boost. Below zero a factor would work backwards, so there it does nothing."""
        added = np.maximum(self.scores, 0) * (factors - 1)
        return self._replace(scores=self.scores + added, adjustments={**self.adjustments, name: added})

    def with_signal(self, name: str, values: Floats) -> "Ranking":
        return self._replace(signals={**self.signals, name: values})


NOTHING = Ranking(np.empty(0, np.intp), np.empty(0, np.float32), {}, {})
