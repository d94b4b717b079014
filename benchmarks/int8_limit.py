"""The most tokens a second that this CPU allows: a small E5's int8 products, with nothing between them.

python -m benchmarks.int8_limit
"""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from embed_service.cpu import usable_cores
from embed_service.models.fast.layouts import ImageLayout, Linear, MatrixLayout
from embed_service.models.fast.runtime import core, options

# isort: split
# After embed_service, which turns off OpenVINO's telemetry.
import openvino as ov
import openvino.opset13 as op

TOKENS = 448
WIDTH = 384
# As many weights as 12 layers have.
SHAPES = [(4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)] * 18
RUNS = 40


def products(kind):
    chance = np.random.default_rng(0)
    tokens = op.parameter([TOKENS, WIDTH], np.float32)
    layout = kind(tokens, None, (1, TOKENS), 1, 0)
    x = layout.enter()
    for rows, columns in SHAPES:
        weight = chance.integers(-60, 60, (rows, columns), np.int8)
        layer = Linear(weight, np.zeros(rows, np.float32), np.full(rows, 1e-3, np.float32))
        [x] = layout.linear(op.fake_quantize(x, *np.float32([0, 4, 0, 4]), 256), layer, 1)
    return ov.Model([layout.leave(x)], [tokens])


def tokens_a_second(model, cores):
    compiled = core().compile_model(model, "CPU", options(cores, cores))

    def run(request):
        for _ in range(RUNS):
            request.infer(share_outputs=True)

    requests = [compiled.create_infer_request() for _ in range(cores)]
    rates = []
    with ThreadPoolExecutor(cores) as pool:
        for _ in range(5):
            started = time.perf_counter()
            list(pool.map(run, requests))
            rates.append(cores * RUNS * TOKENS / (time.perf_counter() - started))
    return np.median(rates)


if __name__ == "__main__":
    best = max(tokens_a_second(products(kind), usable_cores()) for kind in (MatrixLayout, ImageLayout))
    operations = 2 * sum(rows * columns for rows, columns in SHAPES)
    print(f"{best:,.0f} tokens/s, {best * operations / 1e9:,.0f} GOPS")
