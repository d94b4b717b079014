"""What is known about each Claude model."""

from collections.abc import Mapping
from typing import NamedTuple

from orchestrator.config.schema import Price

# A five-minute cache entry costs this many times the input price to write.
CACHE_WRITE_FACTOR = 1.25


class Model(NamedTuple):
    price: Price
    cache_minimum: int
    takes_effort: bool


KNOWN = {
    "claude-sonnet-5-6": Model(Price(input=2, output=10, cache_read=0.1), 512, True),
    "claude-sonnet-5-5": Model(Price(input=2, output=10, cache_read=0.1), 512, True),
    "claude-sonnet-5": Model(Price(input=2, output=10, cache_read=0.2), 1024, True),
    "claude-sonnet-4-6": Model(Price(input=3, output=15, cache_read=0.3), 1024, False),
    "claude-haiku-5-5": Model(Price(input=0.1, output=0.5, cache_read=0.01), 512, True),
    "claude-haiku-4-5": Model(Price(input=1, output=5, cache_read=0.1), 4096, False),
}
KNOWN["claude-haiku-4-5-20251001"] = KNOWN["claude-haiku-4-5"]


def price_of(model: str, configured: Mapping[str, Price]) -> Price | None:
    return configured.get(model) or (KNOWN[model].price if model in KNOWN else None)
