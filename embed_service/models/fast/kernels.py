"""What a compiled graph really runs. Where a CPU lacks int8 kernels, OpenVINO silently uses floats."""

from collections import Counter
from typing import Any

import openvino as ov

from embed_service.settings import Precision

_INT8 = (ov.Type.i8, ov.Type.u8)


def precision_of(model: ov.CompiledModel) -> Precision:
    """That of most of its linear layers."""
    counts = Counter(map(_precision, _linear_layers(model)))
    return counts.most_common(1)[0][0] if counts else "fp32"


def has_fast_int8_matmul(model: ov.CompiledModel) -> bool:
    """OpenVINO has a tuned kernel for int8 matrix products only on CPUs with VNNI."""
    kernels = (_info(node, "primitiveType") for node in _linear_layers(model))
    return any(kernel.startswith("brgemm") and kernel.lower().endswith("i8") for kernel in kernels)


def _linear_layers(model: ov.CompiledModel) -> list[Any]:
    nodes = model.get_runtime_model().get_ops()
    return [node for node in nodes if _info(node, "layerType") in ("FullyConnected", "Convolution")]


def _precision(layer: Any) -> Precision:
    inputs, weights = (layer.get_input_element_type(index) for index in (0, 1))
    if weights not in _INT8:
        return "fp32"
    return "int8" if inputs in _INT8 else "int8-weights"


def _info(node: Any, key: str) -> str:
    return str(node.get_rt_info()[key].astype(str))
