"""Bounds the values in a JSON body before it is parsed. Each costs far more in memory than as text."""

import re

from orchestrator.errors import ApiError

# Room for 100 in each item of a full rank request.
MAX_VALUES = 200_000

# The closing quote is optional, or an unclosed string would be read again from each quote inside it.
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def check_value_count(body: bytes) -> None:
    # Each string is a value or a key, so more strings than these are past the limit already.
    if _marks(body) > MAX_VALUES and _marks(_STRING.sub(b"", body, count=2 * MAX_VALUES)) > MAX_VALUES:
        raise ApiError(413, f"the body must hold at most {MAX_VALUES:,} JSON values")


def _marks(text: bytes) -> int:
    """Each value follows a comma or an opening bracket."""
    return sum(map(text.count, (b",", b"[", b"{")))
