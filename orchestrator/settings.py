import os
from pathlib import Path

from pydantic import Field, FilePath, field_validator

import chaja
from orchestrator.claude.models import Provider
from service_kit.addresses import HTTP_PORT
from service_kit.settings import ServiceSettings


class Settings(ServiceSettings):
    """Chat over HTTP, grounded in the embedding service's collections."""

    http_port: int = Field(HTTP_PORT, ge=1, le=65535)
    """The port for HTTP."""
    assistant: list[Path] | None = None
    """An assistant's TOML file. Repeat the option, or join paths with ":" in the variable."""
    target: str = chaja.DEFAULT_TARGET
    """The embedding service: host:port, or several ip:port joined by commas."""
    target_tls: bool = False
    """Use TLS to the embedding service, with the system's authorities."""
    target_tls_ca: FilePath | None = None
    """The authority (PEM) that signed the embedding service's certificate. Turns TLS to it on."""
    max_requests: int = Field(512, ge=1)
    """Requests in flight. More get 429."""
    max_claude_calls: int = Field(256, ge=1)
    """Claude calls in flight for replies. More wait, within their turn's deadline."""
    claude_provider: Provider = "anthropic"
    """Who serves Claude. Each takes its usual credentials."""
    auto_phrasings_limit: int = Field(2_000, ge=0)
    """Write phrasings in the background for assistants' collections of up to N documents. 0 is off."""
    phrasings_model: str | None = None
    """The model that writes phrasings (default: the assistant's small model, or claude-haiku-5-5)."""

    @field_validator("assistant", mode="before")
    @classmethod
    def _split_paths(cls, value: object) -> object:
        return [path for path in value.split(os.pathsep) if path] if isinstance(value, str) else value
