"""Joins the models to the ranking code."""

from pathlib import Path

from embed_service.models.embedder import Embedder
from embed_service.models.reranker import Reranker


class Searcher:
    def __init__(self, embedder: Embedder, reranker: Reranker) -> None:
        self.embedder = embedder
        self.reranker = reranker
        self.fingerprint = "vector"

    @classmethod
    async def create(
        cls, embedder: Embedder, reranker: Reranker, synonyms_file: Path | None, cache_dir: Path
    ) -> "Searcher":
        return cls(embedder, reranker)
