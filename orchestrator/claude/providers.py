"""The SDK's client for each provider. Each finds its own credentials, in the provider's usual places."""

import os
from importlib.util import find_spec
from typing import Any

import anthropic

from orchestrator.claude.models import Provider
from service_kit.errors import StartupError

Sdk = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex

CREDENTIALS: dict[Provider, str] = {
    "anthropic": "ANTHROPIC_API_KEY",
    "bedrock": "the AWS credentials, or AWS_BEARER_TOKEN_BEDROCK",
    "vertex": "the Google credentials, such as GOOGLE_APPLICATION_CREDENTIALS",
}


def connect(provider: Provider) -> Sdk:
    """Makes no call."""
    match provider:
        case "anthropic":
            return anthropic.AsyncAnthropic(api_key=_secret("ANTHROPIC_API_KEY"), **_shared_options())
        case "bedrock":
            _require_library(provider, "boto3")
            region = _required(provider, "AWS_REGION", "AWS_DEFAULT_REGION")
            bedrock = anthropic.AsyncAnthropicBedrock(aws_region=region, **_shared_options())
            # The SDK takes a blank variable for a key, and would not sign with the AWS credentials.
            bedrock.api_key = _secret("AWS_BEARER_TOKEN_BEDROCK")
            return bedrock
        case "vertex":
            _require_library(provider, "google.auth")
            return anthropic.AsyncAnthropicVertex(
                project_id=_required(provider, "ANTHROPIC_VERTEX_PROJECT_ID"),
                region=_required(provider, "CLOUD_ML_REGION"),
                access_token=_secret("CLOUDSDK_AUTH_ACCESS_TOKEN"),
                **_shared_options(),
            )


def _shared_options() -> dict[str, Any]:
    return {"max_retries": 0, "http_client": anthropic.DefaultAioHttpClient()}


def _secret(name: str) -> str | None:
    value = os.environ.get(name, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise StartupError(f"{name} must be printable ASCII")
    return value or None


def _required(provider: Provider, *names: str) -> str:
    for name in names:
        if value := os.environ.get(name, "").strip():
            return value
    raise StartupError(f"the Claude provider {provider} needs {names[0]}")


def _require_library(provider: Provider, module: str) -> None:
    """The SDK would import it only in the first call, and a user's turn would fail."""
    if not find_spec(module):
        raise StartupError(f"the Claude provider {provider} needs: pip install 'anthropic[{provider}]'")
