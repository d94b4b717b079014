"""What is known about each Claude model, under whichever id a provider gives it."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from orchestrator.config.schema import Price

Provider = Literal["anthropic", "bedrock", "vertex"]

# A five-minute cache entry costs this many times the input price to write.
CACHE_WRITE_FACTOR = 1.25

# Bedrock puts a region and a maker before the name, and a version after it. A date follows "-" or "@".
_MODEL_ID = re.compile(r"(?:.*[./])?(claude-[a-z0-9-]+?)(?:[-@]\d{8})?(?:-v\d+(?::\d+)?)?")


class Model(NamedTuple):
    price: Price
    cache_minimum: int
    takes_effort: bool
    # For a model that Bedrock and Vertex know only by a dated id.
    date: str = ""


KNOWN = {
    "claude-sonnet-5-6": Model(Price(input=2, output=10, cache_read=0.1), 512, True),
    "claude-sonnet-5-5": Model(Price(input=2, output=10, cache_read=0.1), 512, True),
    "claude-sonnet-5": Model(Price(input=2, output=10, cache_read=0.2), 1024, True),
    "claude-sonnet-4-6": Model(Price(input=3, output=15, cache_read=0.3), 1024, True),
    "claude-haiku-5-5": Model(Price(input=0.1, output=0.5, cache_read=0.01), 512, True),
    "claude-haiku-4-5": Model(Price(input=1, output=5, cache_read=0.1), 4096, False, "20251001"),
}


def known_model(model: str) -> Model | None:
    return KNOWN.get(_plain_name(model))


def price_of(model: str, configured: Mapping[str, Price]) -> Price | None:
    known = known_model(model)
    return configured.get(model) or configured.get(_plain_name(model)) or (known.price if known else None)


def id_at(provider: Provider, model: str) -> str:
    """Turns one of Anthropic's own names into the provider's id. Any other id is sent as it is."""
    if provider == "anthropic" or not re.fullmatch(r"claude-[a-z0-9-]+", model):
        return model
    name, known = _plain_name(model), known_model(model)
    dated = re.search(r"\d{8}$", model)
    date = dated[0] if dated else known.date if known else ""
    if provider == "vertex":
        return f"{name}@{date}" if date else model
    return f"global.anthropic.{name}-{date}-v1:0" if date else f"global.anthropic.{model}"


def _plain_name(model: str) -> str:
    found = _MODEL_ID.fullmatch(model)
    return found[1] if found else model
