"""Compares the engine that would serve a model with sentence-transformers. Exits with 1 if they differ."""

import asyncio

import numpy as np

from chaja import Role
from embed_service.models import samples
from embed_service.models.embedder import Embedder
from embed_service.models.reference import ReferenceEngine
from embed_service.models.scheduler import Scheduler
from embed_service.models.spec import embedder_spec
from embed_service.settings import Settings
from service_kit import process
from service_kit.errors import StartupError

_ROLES: tuple[Role, ...] = ("query", "passage")


async def check(settings: Settings) -> None:
    spec, texts = embedder_spec(settings), samples.check_texts()
    reference = ReferenceEngine(spec, settings, "checking a model compares it with a reference")
    with Scheduler(settings) as scheduler:
        embedder = Embedder.load(spec, scheduler, settings.model_copy(update={"cached_vectors": 0}))
        together = np.concatenate([await embedder.embed(texts, role) for role in _ROLES])
        alone = np.concatenate([await embedder.embed([text], role) for role in _ROLES for text in texts])
    expected = np.concatenate([await asyncio.to_thread(reference.encode, texts, role) for role in _ROLES])

    parity, batching = (
        samples.Agreement.between(together, expected),
        samples.Agreement.between(together, alone),
    )
    print(f"{spec.name} on {embedder.engine.name} {embedder.engine.precision}, {len(expected)} texts")
    print(
        f"against sentence-transformers: {parity} (needs {samples.MEAN_COSINE} and {samples.MINIMUM_COSINE})"
    )
    print(f"alone against in a batch: minimum cosine {batching.minimum:.4f} (needs {samples.BATCH_COSINE})")
    if not parity.passes or batching.minimum < samples.BATCH_COSINE:
        raise StartupError(
            "the vectors differ: serve with --precision fp32 or --engine sentence-transformers"
        )
    print("passed")


if __name__ == "__main__":
    process.run("embed_service", Settings, check)
