"""Checks on a request's fields. Messages name the field and quote little of it."""

from collections.abc import Sequence

from chaja import InvalidRequest, limits


def check_length(name: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise InvalidRequest(f"{name} has {len(text):,} characters; the limit is {limit:,}")


def check_text(name: str, text: str, limit: int) -> None:
    check_length(name, text, limit)
    if not text or text.isspace():
        raise InvalidRequest(f"{name} is empty")


def check_count(name: str, count: int, limit: int) -> None:
    if count > limit:
        raise InvalidRequest(f"too many {name}: {count:,}; the limit is {limit:,}")


def check_key(name: str, key: str, limit: int) -> None:
    """For text used as a SQL key, where PostgreSQL allows no NUL."""
    check_length(name, key, limit)
    if "\0" in key:
        raise InvalidRequest(f"{name} holds a NUL character")


def check_ids(name: str, ids: Sequence[str]) -> None:
    seen: set[str] = set()
    for index, each in enumerate(ids):
        if not 0 < len(each) <= limits.ID_CHARS:
            check_text(f"{name}[{index}].id", each, limits.ID_CHARS)
        if each in seen:
            raise InvalidRequest(f"{name}[{index}] has a duplicate id: {each[:60]!r}")
        seen.add(each)
