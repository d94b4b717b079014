"""What several benchmarks share."""

import json
import time


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def milliseconds(call, *arguments, **options):
    started = time.perf_counter()
    call(*arguments, **options)
    return (time.perf_counter() - started) * 1000
