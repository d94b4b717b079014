"""The encoder as an OpenVINO graph.

It takes looked-up embeddings [tokens, width] and an additive attention mask, and gives [tokens, width].
`rows.py` makes the inputs.
"""

from collections.abc import Sequence

import numpy as np
import openvino as ov
import openvino.opset13 as op

from embed_service.models.fast.layouts import Layout, Linear, MatrixLayout, Node, Packing
from embed_service.models.fast.rows import Shape
from embed_service.models.fast.weights import Weights


def build(
    weights: Weights, linears: Sequence[Linear], layout: type[Layout], shape: Shape | None = None
) -> ov.Model:
    inputs, output, _ = _encoder(weights, linears, layout, shape)
    return ov.Model([output], inputs)


def build_probe(weights: Weights) -> ov.Model:
    """An fp32 graph that returns the input of every linear layer, as [tokens, channels]."""
    inputs, _, probes = _encoder(weights, [Linear(*linear) for linear in weights.linears], MatrixLayout, None)
    return ov.Model(probes, inputs)


def _encoder(
    weights: Weights, linears: Sequence[Linear], kind: type[Layout], shape: Shape | None
) -> tuple[list[Node], Node, list[Node]]:
    width = len(weights.norms[0].weight)
    if shape:
        rows, length = shape
        inputs = [
            op.parameter(size, np.float32) for size in ([rows * length, width], [rows, 1, length, length])
        ]
    else:
        inputs = [op.parameter(size, np.float32) for size in ([-1, width], [-1, 1, 1, -1])]
        inputs += [op.parameter(size, np.int32) for size in ([-1, -1], [-1])]
    layout = kind(inputs[0], inputs[1], shape or Packing(*inputs[2:]), weights.heads, weights.epsilon)
    layers, norms, probes = iter(linears), iter(weights.norms), []

    def linear(x: Node, parts: int = 1) -> list[Node]:
        probes.append(x)
        return layout.linear(x, next(layers), parts)

    hidden = layout.norm(layout.enter(), next(norms))
    for _ in range(len(linears) // 4):
        [attended] = linear(layout.attend(*linear(hidden, parts=3)))
        hidden = layout.norm(op.add(attended, hidden), next(norms))
        [expanded] = linear(hidden)
        [contracted] = linear(op.gelu(expanded, "erf"))
        hidden = layout.norm(op.add(contracted, hidden), next(norms))
    return inputs, layout.leave(hidden), probes
