"""The fast engine against sentence-transformers."""

import numpy as np
import pytest

from embed_service.models.fast import graph
from embed_service.models.fast.layouts import ImageLayout, Linear, MatrixLayout
from embed_service.models.fast.runtime import OuterLayers, Runner, core, options
from embed_service.models.fast.weights import load_weights
from embed_service.models.files import locate
from embed_service.models.reranker import Reranker
from embed_service.models.scheduler import Scheduler
from embed_service.models.spec import embedder_spec
from embed_service.models.tokenizer import Tokenizer
from embed_service.settings import Settings
from tests.embed_service.models.loading import TEXTS, assert_parity, cosines, loaded, reference
from tests.services import E5, STAND_IN


def test_the_service_matches_the_reference_alone_and_in_a_batch(client):
    assert (client.get_model().engine, client.get_model().precision) == ("openvino", "int8")
    # The stand-in has no prefixes, so the two roles are the same text under two cache keys.
    together = client.embed(TEXTS, "passage")
    alone = [client.embed([text], "query")[0].values for text in TEXTS]
    vectors = [each.values for each in together]
    assert_parity(vectors, reference(STAND_IN).encode(TEXTS))
    assert cosines(vectors, alone).min() >= 0.999
    assert [together[0].truncated, together[-1].truncated] == [False, True]


async def test_a_renamed_e5_folder_gets_its_prefixes(tmp_path):
    for path in locate(E5, Settings().cache_dir).iterdir():
        if path.name != "README.md":
            (tmp_path / path.name).symlink_to(path)
    expected = reference(E5)
    with loaded(tmp_path) as embedder:
        assert embedder.engine.precision == "int8"
        queries, passages = await embedder.embed(TEXTS, "query"), await embedder.embed(TEXTS, "passage")
        alone = [(await embedder.embed([text], "passage"))[0] for text in TEXTS]
    with_prefix = expected.encode([f"query: {text}" for text in TEXTS], normalize_embeddings=True)
    assert_parity(queries, with_prefix)
    assert_parity(passages, expected.encode([f"passage: {text}" for text in TEXTS]))
    # E5's vectors all lie close together, so parity alone would not show a missing prefix.
    assert cosines(queries, with_prefix).mean() > cosines(passages, with_prefix).mean() + 0.01
    assert cosines(passages, alone).min() >= 0.999


async def test_a_saved_model_keeps_its_own_prompts(toy):
    expected = reference(toy)
    with loaded(toy) as embedder:
        assert embedder.spec.prefixes == {"query": "find: ", "passage": "text: "}
        assert embedder.engine.name == "openvino"
        assert_parity(await embedder.embed(TEXTS, "query"), expected.encode_query(TEXTS))
        assert_parity(await embedder.embed(TEXTS, "passage"), expected.encode_document(TEXTS))


@pytest.mark.parametrize("shape", [None, (3, 192)])
@pytest.mark.parametrize("layout", [MatrixLayout, ImageLayout])
def test_each_layout_is_exact_in_fp32_with_texts_sharing_a_batch(toy, layout, shape):
    spec = embedder_spec(Settings(model=str(toy)))
    weights, tokens = load_weights(spec), Tokenizer(spec).encode(TEXTS[:6], "query")
    model = graph.build(weights, [Linear(*linear) for linear in weights.linears], layout, shape)
    runner = Runner(
        core().compile_model(model, "CPU", options(1)), OuterLayers(weights.tables, spec.pooling, []), shape
    )
    expected = reference(toy).encode_query(TEXTS[:6], normalize_embeddings=True)
    np.testing.assert_allclose(runner.run([tokens[:4], tokens[4:]]), expected, atol=1e-4)


async def test_the_reranker_matches_the_cross_encoder():
    from sentence_transformers import CrossEncoder

    settings, query = Settings(), "하자가 있으면 언제까지 알려야 해요?"
    with Scheduler(settings) as scheduler:
        scores = await Reranker(scheduler, settings).score(query, TEXTS)
    encoder = CrossEncoder(settings.reranker, device="cpu", activation_fn=lambda logits: logits)
    expected = encoder.predict([(query, text) for text in TEXTS])
    assert np.abs(scores - expected).mean() < 0.3
    assert scores.argmax() == expected.argmax()
