"""Settings that both services have. Each is a `CHAJA_*` variable and a command-line option."""

import ipaddress
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, FilePath, SecretStr, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from service_kit.addresses import LOOPBACK

MIN_KEY_CHARS = 16


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CHAJA_",
        env_ignore_empty=True,
        cli_kebab_case=True,
        cli_implicit_flags=True,
        cli_hide_none_type=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )

    data_dir: Path = Path("chaja-data")
    """The folder for stored data."""
    database_url: SecretStr | None = None
    """A PostgreSQL URL that replicas share, in place of SQLite in the data folder."""
    host: str = LOOPBACK
    """The address to listen on. Any but loopback needs CHAJA_API_KEY."""
    api_key: SecretStr | None = None
    """The backend key, which may make every call."""
    read_key: SecretStr | None = None
    """A key for embed, search, rank and anonymous questions only."""
    tls_cert: FilePath | None = None
    """The certificate chain (PEM) that turns TLS on."""
    tls_key: FilePath | None = None
    """The certificate's private key (PEM)."""
    drain_seconds: float = Field(20, ge=0)
    """How long running calls may take to finish after SIGTERM."""
    idle_seconds: float = Field(65, gt=0)
    """How long to wait for an HTTP request's header or a gRPC call's next message."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """At debug, every call is logged."""
    log_format: Literal["auto", "text", "json"] = "auto"
    """Auto is text on a terminal and JSON elsewhere."""

    @model_validator(mode="after")
    def _check_access(self) -> Self:
        for name, key in (("CHAJA_API_KEY", self.api_key), ("CHAJA_READ_KEY", self.read_key)):
            text = key.get_secret_value() if key else None
            if text and (len(text) < MIN_KEY_CHARS or not all("!" <= char <= "~" for char in text)):
                raise ValueError(f"{name} must be at least {MIN_KEY_CHARS} ASCII characters, with no spaces")
        if not self.api_key and not is_loopback(self.host):
            raise ValueError(f"listening on {self.host} needs an API key: set CHAJA_API_KEY")
        if self.read_key and self.api_key in (None, self.read_key):
            raise ValueError("CHAJA_READ_KEY needs a different CHAJA_API_KEY beside it")
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("TLS needs both CHAJA_TLS_CERT and CHAJA_TLS_KEY")
        return self
