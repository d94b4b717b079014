"""A model's weights, arranged as the graph uses them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from embed_service.models.engine import Floats
from embed_service.models.files import read_json
from embed_service.models.spec import ModelSpec, first_position


class Affine(NamedTuple):
    weight: Floats
    bias: Floats


class Tables(NamedTuple):
    """The embeddings that are looked up and added before the first layer."""

    words: Callable[[Sequence[int]], Floats]
    positions: Floats
    types: Floats


@dataclass(frozen=True)
class Weights:
    heads: int
    epsilon: float
    words: Floats
    tables: Tables
    # One after the look-up, then two for each layer.
    norms: list[Affine]
    # Four for each layer: query, key and value stacked; attention output; expansion; contraction.
    linears: list[Affine]
    # A cross-encoder's two last steps.
    head: list[Affine]


def load_weights(spec: ModelSpec) -> Weights:
    config = read_json(spec.folder / "config.json")
    tensors = {
        name.removeprefix("bert.").removeprefix("roberta."): tensor.astype(np.float32, copy=False)
        for name, tensor in load_file(spec.folder / "model.safetensors").items()
    }

    def affine(name: str) -> Affine:
        return Affine(tensors[f"{name}.weight"], tensors[f"{name}.bias"])

    heads = config["num_attention_heads"]
    attention_scale = np.float32((config["hidden_size"] // heads) ** -0.5)
    norms, linears = [affine("embeddings.LayerNorm")], []
    for index in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{index}"
        query, key, value = (affine(f"{layer}.attention.self.{name}") for name in ("query", "key", "value"))
        linears += [
            Affine(
                *(
                    np.concatenate([q * attention_scale, k, v])
                    for q, k, v in zip(query, key, value, strict=True)
                )
            ),
            affine(f"{layer}.attention.output.dense"),
            affine(f"{layer}.intermediate.dense"),
            affine(f"{layer}.output.dense"),
        ]
        norms += [affine(f"{layer}.attention.output.LayerNorm"), affine(f"{layer}.output.LayerNorm")]
    words = tensors["embeddings.word_embeddings.weight"]
    tables = Tables(
        lambda ids: words.take(ids, axis=0),
        tensors["embeddings.position_embeddings.weight"][first_position(config) :],
        tensors["embeddings.token_type_embeddings.weight"],
    )
    is_bert = config["model_type"] == "bert"
    head_names = ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
    head = [affine(name) for name in head_names] if spec.pooling == "score" else []
    return Weights(heads, config.get("layer_norm_eps", 1e-12), words, tables, norms, linears, head)
