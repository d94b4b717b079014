"""The bodies and ids that the chat calls take."""

from typing import Annotated, Any, Literal

from aiohttp import web
from pydantic import AfterValidator, Field

from orchestrator import limits
from orchestrator.claude.requests import as_json
from orchestrator.conversations.address import Address
from orchestrator.errors import ApiError
from orchestrator.http.bodies import Body
from orchestrator.text import clean

_ID_RULE = f"must be 1 to {limits.ID_CHARS} printable characters"


def _is_id(text: str) -> bool:
    return bool(text.strip()) and len(text) <= limits.ID_CHARS and text.isprintable()


def _id(text: str) -> str:
    if not _is_id(text):
        raise ValueError(_ID_RULE)
    return text


def _message(text: str) -> str:
    text = clean(text)
    if not text:
        raise ValueError("must not be empty")
    if len(text) > limits.MESSAGE_CHARS:
        raise ValueError(f"must be at most {limits.MESSAGE_CHARS} characters")
    return text


def _profile(profile: dict[str, Any]) -> dict[str, Any]:
    if len(as_json(profile)) > limits.PROFILE_CHARS:
        raise ValueError(f"must be at most {limits.PROFILE_CHARS} characters of JSON")
    return profile


Id = Annotated[str, AfterValidator(_id)]


class HistoryMessage(Body):
    role: Literal["user", "assistant"]
    content: str = Field(max_length=limits.HISTORY_MESSAGE_CHARS)


class _TurnBody(Body):
    message: Annotated[str, AfterValidator(_message)]
    profile: Annotated[dict[str, Any], AfterValidator(_profile)] | None = None
    stream: bool | None = None


class AskBody(_TurnBody):
    user_id: Id | None = None
    history: Annotated[list[HistoryMessage], Field(max_length=limits.HISTORY_MESSAGES)] | None = None


class MessageBody(_TurnBody):
    user_id: Id


def checked_id(name: str, text: str) -> str:
    if not _is_id(text):
        raise ApiError(400, f"{name}: {_ID_RULE}")
    return text


def address_of(request: web.Request, user_id: str) -> Address:
    name, conversation = request.match_info["name"], request.match_info["id"]
    return Address(
        checked_id("the assistant's name", name),
        checked_id("the conversation's id", conversation),
        checked_id("user_id", user_id),
    )
