"""A user's message as it enters: checked, and masked."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Protocol

from pydantic import AfterValidator, Field

from orchestrator import limits
from orchestrator.claude.requests import Message, as_json
from orchestrator.config.schema import AssistantConfig
from orchestrator.conversations.history import for_prompt
from orchestrator.conversations.masking import mask
from orchestrator.http.bodies import Body
from orchestrator.pipeline.turn import TurnInput
from orchestrator.text import clean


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


class HistoryMessage(Body):
    role: Literal["user", "assistant"]
    content: str = Field(max_length=limits.HISTORY_MESSAGE_CHARS)


MessageText = Annotated[str, AfterValidator(_message)]
Profile = Annotated[dict[str, Any], AfterValidator(_profile)]


class _Sent(Protocol):
    message: str
    profile: dict[str, Any] | None

    @property
    def user_id(self) -> str | None: ...


def turn_input(config: AssistantConfig, body: _Sent, history: Sequence[HistoryMessage] = ()) -> TurnInput:
    profile = body.profile if config.takes_profile else None
    messages = for_prompt((Message(each.role, each.content) for each in history), config.public_contacts)
    # A placeholder can be a character longer than what it stands for.
    message = mask(body.message, config.public_contacts)[: limits.MESSAGE_CHARS]
    return TurnInput(message, body.user_id, profile or {}, messages)
