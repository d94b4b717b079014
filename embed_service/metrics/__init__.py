"""Prometheus metrics."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

RPC_SECONDS = Histogram("chaja_rpc_seconds", "Time of each RPC", ["rpc", "status"], buckets=_SECONDS)
STEP_SECONDS = Histogram("chaja_retrieval_step_seconds", "Time of each step", ["step"], buckets=_SECONDS)
QUEUED_TOKENS = Gauge("chaja_queued_tokens", "Tokens waiting for the model", ["lane"])
BATCH_TEXTS = Histogram("chaja_batch_texts", "Texts in one run of a model", buckets=(1, 2, 4, 8, 16, 32))
TOKENS = Counter("chaja_model_tokens", "Tokens run through a model", ["lane"])
CACHE = Counter("chaja_retrieval_cache", "Cache look-ups", ["cache", "result"])
CALLS_IN_FLIGHT = Gauge("chaja_rpcs_in_flight", "Calls that count against the limits", ["kind"])
VECTORS_IN_MEMORY = Gauge("chaja_vectors_in_memory", "Stored vectors that searches scan")
INDEX_FAILURES = Counter("chaja_chroma_failures", "Calls to Chroma that failed")

_step_seconds = cache(STEP_SECONDS.labels)


def step(name: str) -> AbstractContextManager[Any]:
    return _step_seconds(name).time()
