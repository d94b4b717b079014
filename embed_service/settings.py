import os
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr

from embed_service.cpu import usable_cores
from service_kit.addresses import GRPC_PORT
from service_kit.settings import ServiceSettings

Precision = Literal["int8", "int8-weights", "fp32"]


def _default_cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "chaja"


class Settings(ServiceSettings):
    """The embedding service. Each option is also a CHAJA_* variable."""

    grpc_port: int = Field(GRPC_PORT, ge=1, le=65535)
    """The port for gRPC."""
    metrics_port: int | None = Field(None, ge=1, le=65535)
    """A port for Prometheus metrics over HTTP."""
    model: str = "dragonkue/multilingual-e5-small-ko-v2"
    """The embedding model, as a Hugging Face name or a local folder."""
    engine: Literal["auto", "openvino", "sentence-transformers"] = "auto"
    """What runs the model. Auto is OpenVINO for every model that it supports."""
    precision: Precision = "int8"
    """The precision that OpenVINO tries first. It moves towards fp32 until its vectors match fp32's."""
    query_prefix: str | None = None
    """Replaces the model's query prefix; "none" for no prefix."""
    passage_prefix: str | None = None
    """Replaces the model's passage prefix; "none" for no prefix."""
    pooling: Literal["mean", "cls"] | None = None
    """Replaces the model's pooling."""
    window: int | None = Field(None, ge=32)
    """Replaces the most tokens that the model reads of one text."""
    reranker: str = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    """The cross-encoder, as a Hugging Face name or a local folder."""
    preload_reranker: bool = False
    """Load the reranker at start, not on the first call that wants it."""
    synonyms: Path | None = None
    """A file of synonyms to add to the bundled ones."""
    chroma_url: str | None = None
    """A Chroma server that replicas share, in place of Chroma in the data folder."""
    chroma_token: SecretStr | None = None
    """The key for that server, or for a proxy before it."""
    chroma_tenant: str = "default_tenant"
    """The tenant on that server."""
    chroma_database: str = "default_database"
    """The database on that server. It must exist."""
    scan_limit: int = Field(800_000, ge=0)
    """The most vectors that a collection scans in memory. Above it Chroma's index answers."""
    erase_hours: float = Field(24, gt=0, allow_inf_nan=False)
    """How long a deleted document's vectors may stay in Chroma's index before it is built again."""
    cache_dir: Path = Field(default_factory=_default_cache_dir)
    """Where compiled models are kept. Safe to delete while stopped."""
    threads: int = Field(default_factory=usable_cores, ge=1)
    """Cores for inference. The default follows the container's CPU quota."""
    cached_vectors: int = Field(10_000, ge=0)
    """How many vectors are remembered by their text's hash."""
    query_queue_tokens: int = Field(16_000, ge=1)
    """New queries are refused while this many of their tokens wait."""
    bulk_queue_tokens: int = Field(100_000, ge=1)
    """New bulk work is refused while this many of its tokens wait."""
