"""Turns a model's weights into compiled graphs, at the first precision that matches fp32.

It runs as a child process, so that the service never holds the memory that this takes.
"""

import pickle
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np
import openvino as ov

from embed_service.models import samples
from embed_service.models.engine import Floats, Row, Tokens
from embed_service.models.fast import graph, kernels, quantize
from embed_service.models.fast.layouts import ImageLayout, Layout, Linear, MatrixLayout
from embed_service.models.fast.rows import Shape, pack
from embed_service.models.fast.runtime import OuterLayers, Runner, blob_name, core, options
from embed_service.models.fast.weights import Tables, Weights, load_weights
from embed_service.models.fast.words import WordTable, save_words
from embed_service.models.files import MANIFEST, checksums, read_json, remember
from embed_service.models.pieces import save_pieces
from embed_service.models.spec import ModelSpec
from embed_service.models.tokenizer import GeneralSplitter, Tokenizer
from embed_service.settings import Precision

# For a cross-encoder, whose logits span about 20.
_MEAN_LOGIT_ERROR = 0.2
_MAX_LOGIT_ERROR = 1.0


def compile_model(
    spec: ModelSpec, start: Precision, shapes: Sequence[Shape], threads: int, folder: Path
) -> Iterator[str]:
    """Fills the folder, and yields a line of progress before each step."""
    yield "reading the weights"
    weights, splitter = load_weights(spec), GeneralSplitter.load(spec)
    save_words(weights.words, folder)
    tables = weights.tables._replace(words=WordTable(folder, weights.words.shape[1]))
    checks = samples.check_tokens(spec, Tokenizer(spec, splitter))

    def compiled(
        linears: Sequence[Linear],
        layout: type[Layout] = MatrixLayout,
        shape: Shape | None = None,
        floats: str = "f32",
    ) -> ov.CompiledModel:
        model = graph.build(weights, linears, layout, shape)
        return core().compile_model(model, "CPU", options(threads, floats=floats))

    def results(model: ov.CompiledModel, tables: Tables, batches: Sequence[Row]) -> Floats:
        runner = Runner(model, OuterLayers(tables, spec.pooling, weights.head))
        return np.concatenate([runner.run([texts]) for texts in batches])

    exact = [Linear(*linear) for linear in weights.linears]
    reference = results(compiled(exact), weights.tables, _batches(checks))

    def int8_layout() -> type[Layout] | None:
        """Asks one layer with made-up ranges, so that a CPU without int8 kernels calibrates nothing."""
        layer = [quantize.int8(each, quantize.any_statistics(each), False) for each in weights.linears[:4]]
        if kernels.has_fast_int8_matmul(compiled(layer, shape=(1, 1))):
            return MatrixLayout
        return ImageLayout if kernels.precision_of(compiled(layer, ImageLayout)) == "int8" else None

    # int8 may be tried with two kinds of floats, and calibrating is the slow part.
    @cache
    def prepared(precision: Precision) -> tuple[list[Linear], type[Layout]] | None:
        if precision == "fp32":
            return exact, MatrixLayout
        if precision == "int8-weights":
            return list(map(quantize.int8_weights, weights.linears)), MatrixLayout
        if not (layout := int8_layout()):
            return None
        seen = _calibrate(weights, samples.calibration_tokens(spec, splitter), threads)
        return [quantize.int8(layer, seen[i], i % 4 == 3) for i, layer in enumerate(weights.linears)], layout

    for precision, floats in _precisions_to_try(start):
        yield f"building {precision}, with {floats} between the products"
        if not (parts := prepared(precision)):
            yield f"OpenVINO has no {precision} kernels for this CPU"
            continue
        linears, layout = parts
        try:
            model = compiled(linears, layout, floats=floats)
            found = results(model, tables, _batches(checks))
        except RuntimeError:
            # A CPU can report bf16 and still lack a kernel for one operation.
            if floats == "f32":
                raise
            yield f"OpenVINO cannot run this model in {floats} here"
            continue
        if (actual := kernels.precision_of(model)) != precision:
            yield f"OpenVINO would run {precision} as {actual} on this CPU"
            continue
        passes, figures = _compare_with_fp32(spec, found, reference)
        yield f"{precision} against fp32: {figures}: {'good' if passes else 'not close enough'}"
        if passes:
            break
    else:
        raise ValueError("no precision gives usable vectors")

    yield "saving"
    (folder / blob_name(None)).write_bytes(model.export_model().getvalue())
    # Each fixed shape holds its own copy of the weights, which is small enough only in int8.
    for shape in shapes if precision == "int8" else []:
        (folder / blob_name(shape)).write_bytes(compiled(linears, layout, shape).export_model().getvalue())
    np.savez(
        folder / "outer.npz",
        tables.positions,
        tables.types,
        *(values for step in weights.head for values in step),
    )
    save_pieces(read_json(spec.folder / "tokenizer.json"), folder)
    manifest = {"precision": precision, "floats": floats, "checksums": checksums(folder)}
    remember(folder / MANIFEST, manifest)


def _precisions_to_try(start: Precision) -> list[tuple[Precision, str]]:
    """Fastest first. bf16 speeds up attention over long texts, so only the dynamic graph uses it."""
    precisions = get_args(Precision)
    steps = [(precision, "f32") for precision in precisions[precisions.index(start) :]]
    has_bf16 = "BF16" in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return [("int8", "bf16"), *steps] if start == "int8" and has_bf16 else steps


def _calibrate(weights: Weights, texts: Sequence[Tokens], threads: int) -> list[quantize.ChannelStatistics]:
    probe = core().compile_model(graph.build_probe(weights), "CPU", options(threads))
    lows, highs, sums = [], [], []
    for batch in _batches(sorted(texts, key=len)):
        outputs = probe(pack(batch, weights.tables).tensors, share_outputs=True)
        layers = [outputs[index][: sum(map(len, batch))] for index in range(len(weights.linears))]
        lows.append([layer.min(axis=0) for layer in layers])
        highs.append([layer.max(axis=0) for layer in layers])
        sums.append([layer.sum(axis=0) for layer in layers])
    tokens = sum(map(len, texts))
    return [
        quantize.ChannelStatistics(np.min(low, axis=0), np.max(high, axis=0), np.sum(total, axis=0) / tokens)
        for low, high, total in zip(*(zip(*each, strict=True) for each in (lows, highs, sums)), strict=True)
    ]


def _batches(texts: Sequence[Tokens], tokens: int = 128) -> list[list[Tokens]]:
    batches: list[list[Tokens]] = []
    for text in texts:
        if not batches or sum(map(len, batches[-1])) + len(text) > tokens:
            batches.append([])
        batches[-1].append(text)
    return batches


def _compare_with_fp32(spec: ModelSpec, results: Floats, reference: Floats) -> tuple[bool, str]:
    if spec.pooling != "score":
        agreement = samples.Agreement.between(results, reference)
        return agreement.passes, str(agreement)
    errors = np.abs(results - reference)
    passes = errors.mean() <= _MEAN_LOGIT_ERROR and errors.max() <= _MAX_LOGIT_ERROR
    return bool(passes), f"mean score error {errors.mean():.3f}, largest {errors.max():.3f}"


if __name__ == "__main__":
    for line in compile_model(*pickle.load(sys.stdin.buffer)):
        print(line, flush=True)
