"""Two ways to arrange the encoder's tensors. They compute the same, and each is faster on some CPUs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import openvino.opset13 as op
from numpy.typing import NDArray

from embed_service.models.engine import Floats
from embed_service.models.fast.rows import Shape
from embed_service.models.fast.weights import Affine

Node = Any

_LOWEST, _HIGHEST = np.float32(0), np.float32(255)


@dataclass(frozen=True)
class Linear:
    weight: Floats | NDArray[np.int8]
    bias: Floats
    # With int8 weights: the scale of each output channel.
    scale: Floats | None = None
    # With int8 inputs: each input channel's values that become 0 and 255.
    input_range: tuple[Floats, Floats] | None = None


@dataclass(frozen=True)
class Packing:
    """Tokens lie end to end, so that no product is spent on padding. Only attention needs them in rows."""

    # [rows, length]: the token at each place. Padding repeats any token.
    spread: Node
    # [tokens]: each token's place, counted through all rows.
    collect: Node


class Layout(ABC):
    # The axes that come after the channel axis.
    _trailing: tuple[int, ...]

    def __init__(
        self, embeddings: Node, mask: Node, rows: Shape | Packing, heads: int, epsilon: float
    ) -> None:
        self._embeddings, self._mask, self._rows = embeddings, mask, rows
        self._heads, self._epsilon = heads, epsilon
        self._width: int = embeddings.partial_shape[1].get_length()

    @abstractmethod
    def enter(self) -> Node: ...

    @abstractmethod
    def leave(self, x: Node) -> Node: ...

    @abstractmethod
    def attend(self, query: Node, key: Node, value: Node) -> Node: ...

    @abstractmethod
    def _standardise(self, x: Node) -> Node: ...

    @abstractmethod
    def _product(self, x: Node, weight: Node) -> Node: ...

    def norm(self, x: Node, norm: Affine) -> Node:
        return self._affine(self._standardise(x), *norm)

    def linear(self, x: Node, layer: Linear, parts: int) -> list[Node]:
        if layer.input_range:
            x = self._quantize(x, *layer.input_range)
        outputs = []
        for part in np.split(np.arange(len(layer.bias)), parts):
            weight = op.constant(np.expand_dims(layer.weight[part], self._trailing))
            if layer.scale is not None:
                scale = np.expand_dims(layer.scale[part], (1, *self._trailing))
                weight = op.multiply(op.convert(weight, np.float32), scale)
            outputs.append(op.add(self._product(x, weight), self._per_channel(layer.bias[part])))
        return outputs

    def _to_rows(self, x: Node) -> Node:
        """[tokens, channels] to [rows, length, channels]."""
        if isinstance(self._rows, Packing):
            return op.gather(x, self._rows.spread, np.array(0))
        return _reshape(x, [*self._rows, self._width])

    def _from_rows(self, x: Node) -> Node:
        x = _reshape(x, [-1, self._width])
        return op.gather(x, self._rows.collect, np.array(0)) if isinstance(self._rows, Packing) else x

    def _quantize(self, x: Node, low: Floats, high: Floats) -> Node:
        return op.fake_quantize(x, self._per_channel(low), self._per_channel(high), _LOWEST, _HIGHEST, 256)

    def _affine(self, x: Node, factor: Floats, term: Floats) -> Node:
        return op.add(op.multiply(x, self._per_channel(factor)), self._per_channel(term))

    def _per_channel(self, values: Floats) -> Floats:
        return np.expand_dims(values, (0, *self._trailing))


class MatrixLayout(Layout):
    """[tokens, channels], in which OpenVINO has one kernel for a norm and one for attention."""

    _trailing = ()

    def enter(self) -> Node:
        return self._embeddings

    def leave(self, x: Node) -> Node:
        return x

    def attend(self, query: Node, key: Node, value: Node) -> Node:
        split, swap = [0, 0, self._heads, self._width // self._heads], [0, 2, 1, 3]
        query, key, value = (_transpose(_reshape(self._to_rows(x), split), swap) for x in (query, key, value))
        shares = op.softmax(op.add(op.matmul(query, key, False, True), self._mask), 3)
        return self._from_rows(_transpose(op.matmul(shares, value, False, False), swap))

    def _standardise(self, x: Node) -> Node:
        return op.mvn(x, np.array([-1]), True, self._epsilon, "inside_sqrt")

    def _product(self, x: Node, weight: Node) -> Node:
        return op.matmul(x, weight, False, True)

    def _quantize(self, x: Node, low: Floats, high: Floats) -> Node:
        if x.get_type_name() == "Gelu":
            return super()._quantize(x, low, high)
        # OpenVINO fuses quantisation into the preceding product only after GELU. Unfused, it is 8 times as
        # fast with one range for all channels, so they are rescaled first. `maximum` stops OpenVINO from
        # folding that rescaling back in.
        factor = (_HIGHEST / (high - low)).astype(np.float32)
        scaled = op.maximum(self._affine(x, factor, -low * factor), _LOWEST)
        return op.fake_quantize(scaled, _LOWEST, _HIGHEST, _LOWEST, _HIGHEST, 256)


class ImageLayout(Layout):
    """[rows, channels, 1, length]. Without VNNI, an int8 convolution is twice as fast as a matrix product."""

    _trailing = (2, 3)

    def enter(self) -> Node:
        return _transpose(_reshape(self._to_rows(self._embeddings), [0, 1, -1, self._width]), [0, 3, 1, 2])

    def leave(self, x: Node) -> Node:
        return self._from_rows(_transpose(x, [0, 2, 3, 1]))

    def attend(self, query: Node, key: Node, value: Node) -> Node:
        split = [0, self._heads, self._width // self._heads, -1]
        query, key, value = (_reshape(x, split) for x in (query, key, value))
        shares = op.softmax(op.add(op.matmul(query, key, True, False), self._mask), 3)
        return _reshape(op.matmul(value, shares, False, True), [0, self._width, 1, -1])

    def _standardise(self, x: Node) -> Node:
        channels = np.array([1])
        centred = op.subtract(x, op.reduce_mean(x, channels, True))
        variance = op.reduce_mean(op.multiply(centred, centred), channels, True)
        return op.multiply(centred, op.power(op.add(variance, np.float32(self._epsilon)), np.float32(-0.5)))

    def _product(self, x: Node, weight: Node) -> Node:
        return op.convolution(x, weight, [1, 1], [0, 0], [0, 0], [1, 1])


def _reshape(x: Node, shape: list[int]) -> Node:
    return op.reshape(x, np.array(shape), special_zero=True)


def _transpose(x: Node, order: list[int]) -> Node:
    return op.transpose(x, np.array(order))
