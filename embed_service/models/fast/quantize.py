"""Linear layers in int8."""

from dataclasses import dataclass

import numpy as np

from embed_service.models.engine import Floats
from embed_service.models.fast.layouts import Linear
from embed_service.models.fast.weights import Affine

# Room for values beyond those seen in calibration. Clipping costs far more than a coarser step.
HEADROOM = 1.3
# Channels that matter less than this share of the others get a wider range, at almost no cost.
WIDENED_SHARE = 0.6
GELU_MINIMUM = -0.17


@dataclass
class ChannelStatistics:
    """What a layer's input channels held during calibration."""

    low: Floats
    high: Floats
    mean: Floats


def any_statistics(layer: Affine) -> ChannelStatistics:
    """For a graph that is compiled only to see which kernels it gets."""
    ones = np.ones(layer.weight.shape[1], np.float32)
    return ChannelStatistics(-ones, ones, np.zeros_like(ones))


def int8_weights(layer: Affine) -> Linear:
    scale = np.abs(layer.weight).max(axis=1).clip(1e-12) / 127
    return Linear(np.round(layer.weight / scale[:, None]).astype(np.int8), layer.bias, scale)


def int8(layer: Affine, seen: ChannelStatistics, after_gelu: bool) -> Linear:
    """Each input channel gets its own step and offset, which the weights and the bias absorb."""
    span = (seen.high - seen.low + 1e-3) * HEADROOM
    influence = np.linalg.norm(layer.weight, axis=0).clip(1e-6)
    if after_gelu:
        # A unit that stayed silent in calibration may fire on other text.
        span = np.maximum(span, np.median(span))
    span = np.maximum(span, np.quantile(span * influence, WIDENED_SHARE) / influence).astype(np.float32)
    step = span / 255
    low = (seen.low + seen.high - span) / 2
    if after_gelu:
        # Most values are near zero, so zero must be exactly representable.
        low = np.floor(np.maximum(low, GELU_MINIMUM) / step) * step

    weight = layer.weight * step
    # Without VNNI, the products of two neighbouring weights with inputs of up to 255 are summed in 16 bits.
    pair_sums = weight[:, 0::2] + weight[:, 1::2]
    scale = np.maximum(np.abs(weight).max(axis=1), np.abs(pair_sums).max(axis=1)).clip(1e-12) / 127
    rounded = np.round(weight / scale[:, None])
    # Exact at the mean input, which cancels most of the weights' rounding error.
    bias = layer.bias + layer.weight @ seen.mean - scale * (rounded @ ((seen.mean - low) / step))
    return Linear(rounded.astype(np.int8), bias.astype(np.float32), scale, (low, low + span))
