"""The ids that callers choose: of users, conversations and retried requests."""

from typing import Annotated

from pydantic import AfterValidator, WithJsonSchema

from orchestrator import limits


def _check(text: str) -> str:
    if not (text.strip() and len(text) <= limits.ID_CHARS and text.isprintable()):
        raise ValueError(f"must be 1 to {limits.ID_CHARS} printable characters")
    return text


Id = Annotated[
    str,
    AfterValidator(_check),
    WithJsonSchema({"type": "string", "minLength": 1, "maxLength": limits.ID_CHARS}),
]
