"""The encoder as an OpenVINO graph.

It takes looked-up embeddings [rows, length, width] and an additive attention mask [rows, 1, length, length].
Inside, tensors are images [rows, channels, 1, length] and each linear layer is a 1x1 convolution:
on CPUs without VNNI, OpenVINO's int8 convolution is twice as fast as its int8 matrix product.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset13 as op
from numpy.typing import NDArray

from embed_service.models.engine import Floats
from embed_service.models.fast.weights import Affine, Weights

Node = Any


@dataclass(frozen=True)
class Linear:
    weight: Floats | NDArray[np.int8]
    bias: Floats
    # With int8 weights: what each output channel's are multiplied by.
    scale: Floats | None = None
    # With int8 inputs: each input channel's values that become 0 and 255.
    input_range: tuple[Floats, Floats] | None = None


def build(weights: Weights, linears: Sequence[Linear], length: int | None = None) -> ov.Model:
    """With a length, the graph takes exactly one row of it, and runs faster for it."""
    inputs, output, _ = _encoder(weights, linears, length)
    return ov.Model([output], inputs)


def build_probe(weights: Weights) -> ov.Model:
    """An fp32 graph that returns the input of every linear layer."""
    inputs, _, probes = _encoder(weights, [Linear(*linear) for linear in weights.linears], None)
    return ov.Model(probes, inputs)


def _encoder(
    weights: Weights, linears: Sequence[Linear], length: int | None
) -> tuple[list[Node], Node, list[Node]]:
    width = len(weights.norms[0].weight)
    rows, columns = (1, length) if length else (-1, -1)
    embeddings = op.parameter([rows, columns, width], np.float32)
    mask = op.parameter([rows, 1, columns, columns], np.float32)
    layers, norms, probes = iter(linears), iter(weights.norms), []

    def linear(x: Node, parts: int = 1) -> list[Node]:
        probes.append(x)
        return _linear(x, next(layers), parts)

    def norm(x: Node) -> Node:
        return _layer_norm(x, next(norms), weights.epsilon)

    hidden = norm(op.transpose(_reshape(embeddings, [0, 1, -1, width]), np.array([0, 3, 1, 2])))
    for _ in range(len(linears) // 4):
        [attended] = linear(_attention(linear(hidden, parts=3), mask, weights.heads, width))
        hidden = norm(op.add(attended, hidden))
        [expanded] = linear(hidden)
        [contracted] = linear(op.gelu(expanded, "erf"))
        hidden = norm(op.add(contracted, hidden))
    output = _reshape(op.transpose(hidden, np.array([0, 2, 3, 1])), [0, -1, width])
    return [embeddings, mask], output, probes


def _linear(x: Node, layer: Linear, parts: int) -> list[Node]:
    if layer.input_range:
        low, high = (_per_channel(bound) for bound in layer.input_range)
        x = op.fake_quantize(x, low, high, np.float32(0), np.float32(255), 256)
    outputs = []
    for part in np.split(np.arange(len(layer.bias)), parts):
        kernel = op.constant(layer.weight[part, :, None, None])
        if layer.scale is not None:
            kernel = op.multiply(op.convert(kernel, np.float32), layer.scale[part, None, None, None])
        product = op.convolution(x, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
        outputs.append(op.add(product, _per_channel(layer.bias[part])))
    return outputs


def _attention(projections: list[Node], mask: Node, heads: int, width: int) -> Node:
    query, key, value = (_reshape(x, [0, heads, width // heads, -1]) for x in projections)
    scores = op.softmax(op.add(op.matmul(query, key, True, False), mask), 3)
    return _reshape(op.matmul(value, scores, False, True), [0, width, 1, -1])


def _layer_norm(x: Node, norm: Affine, epsilon: float) -> Node:
    channels = np.array([1])
    centred = op.subtract(x, op.reduce_mean(x, channels, True))
    variance = op.reduce_mean(op.multiply(centred, centred), channels, True)
    unit = op.multiply(centred, op.power(op.add(variance, np.float32(epsilon)), np.float32(-0.5)))
    return op.add(op.multiply(unit, _per_channel(norm.weight)), _per_channel(norm.bias))


def _reshape(x: Node, shape: list[int]) -> Node:
    return op.reshape(x, np.array(shape), special_zero=True)


def _per_channel(values: Floats) -> Floats:
    return values[None, :, None, None]
