import numpy as np
import pytest

from chaja.v1 import retrieval_pb2 as pb
from embed_service.retrieval.ranking.ranking import Ranking
from embed_service.rpc.queries.arrays import add_embedding, add_results

SIGNALS = [field.name for field in pb.Signals.DESCRIPTOR.fields if field.name != "adjustments"]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(("kind", "field"), [(pb.SearchResponse, "hits"), (pb.RankResponse, "items")])
def test_results_equal_those_set_one_field_at_a_time(kind, field, seed):
    random = np.random.default_rng(seed)

    def numbers():
        return random.choice(np.array([0, np.nan, -np.inf, *random.normal(size=5)], np.float32), seed)

    signals = {name: numbers() for name in SIGNALS if random.random() < 0.7}
    # Enough of them that a result's length needs its second byte.
    adjustments = {f"rule_{n}": np.nan_to_num(numbers()) for n in range(random.integers(14))}
    page = Ranking(np.arange(seed), np.nan_to_num(numbers()), signals, adjustments)
    expected = [
        {
            "score": page.scores[row],
            "signals": {name: each[row] for name, each in signals.items() if not np.isnan(each[row])}
            | {"adjustments": {name: each[row] for name, each in adjustments.items() if each[row]}},
        }
        for row in page.rows
    ]
    add_results(response := kind(), page)
    for result in getattr(response, field):
        result.signals.SetInParent()
    assert response == kind(**{field: expected})


@pytest.mark.parametrize("dimensions", [1, 31, 32, 384, 4096])
def test_an_embedding_keeps_its_values(dimensions):
    vector = np.random.default_rng(0).normal(size=dimensions).astype(np.float32)
    add_embedding(response := pb.EmbedResponse(), vector, truncated=True)
    assert response.embeddings[:] == [pb.Embedding(values=vector.tolist(), truncated=True)]
