"""The sentence-transformers engine: slower, and right for any model that the library can load."""

import threading
from collections.abc import Sequence

import numpy as np
import tokenizers

from chaja import Role
from embed_service.models.engine import Floats, Row
from embed_service.models.spec import ModelSpec
from embed_service.settings import Settings
from service_kit.errors import StartupError

INSTALL = 'install the extra with: pip install ".[sentence-transformers]"'


class ReferenceEngine:
    name = "sentence-transformers"
    precision = "fp32"

    def __init__(self, spec: ModelSpec, settings: Settings, why: str) -> None:
        try:
            import torch
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise StartupError(f"{why}, which needs sentence-transformers: {INSTALL}") from error
        torch.set_num_threads(settings.threads)
        try:
            self._model = SentenceTransformer(
                str(spec.folder), device="cpu", trust_remote_code=False, local_files_only=True
            ).float()
        except Exception as error:
            raise StartupError(f"sentence-transformers cannot load {spec.name}: {error}") from error
        if settings.window:
            self._model.max_seq_length = settings.window
        if settings.pooling:
            for module in self._model:
                if hasattr(module, "pooling_mode"):
                    module.pooling_mode = settings.pooling
        self._spec = spec
        # Each call changes the tokenizer's settings, and torch already uses every core.
        self._lock = threading.Lock()
        self.dimensions: int = self.encode(["."], "query").shape[1]

    def copy_tokenizer(self) -> tokenizers.Tokenizer:
        backend = getattr(self._model.tokenizer, "backend_tokenizer", self._model.tokenizer)
        if not isinstance(backend, tokenizers.Tokenizer):
            raise StartupError(f"{self._spec.name} has no fast tokenizer, which splitting documents needs")
        return tokenizers.Tokenizer.from_str(backend.to_str())

    def encode(self, texts: list[str], role: Role) -> Floats:
        encode = self._model.encode_query if role == "query" else self._model.encode_document
        with self._lock:
            prompt = self._spec.prefixes[role]
            vectors = encode(texts, prompt=prompt, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)

    def run(self, rows: Sequence[Row], wide: bool) -> Floats:
        texts = [text for row in rows for text in row]
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        for role in {text.role for text in texts}:
            chosen = [index for index, text in enumerate(texts) if text.role == role]
            vectors[chosen] = self.encode([texts[index].text for index in chosen], role)
        return vectors
