import os
from pathlib import Path
from typing import Annotated

from pydantic import Field, FilePath, TypeAdapter, field_validator
from pydantic_settings import NoDecode

import chaja
from service_kit.settings import ServiceSettings


class Settings(ServiceSettings):
    """Chat over HTTP, grounded in the embedding service's collections."""

    http_port: int = Field(8080, ge=1, le=65535)
    """The port to listen on."""
    assistant: Annotated[list[Path], NoDecode] = Field(default_factory=list)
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

    @field_validator("assistant", mode="before")
    @classmethod
    def _split_paths(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        # The command line's repeated options arrive as one JSON list.
        if value.startswith('["'):
            return TypeAdapter(list[str]).validate_json(value)
        return [path for path in value.split(os.pathsep) if path]
