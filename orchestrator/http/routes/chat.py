"""Asking an assistant."""

from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from aiohttp import web
from pydantic import AfterValidator, BaseModel, Field

from orchestrator import limits
from orchestrator.claude.requests import Message, as_json, request_text
from orchestrator.conversations.address import Address
from orchestrator.conversations.history import for_prompt
from orchestrator.conversations.masking import mask
from orchestrator.http.access import allows, require
from orchestrator.http.bodies import Body
from orchestrator.http.ids import Id
from orchestrator.http.routing import Routes, header
from orchestrator.http.sse import EventStream, stream_reply
from orchestrator.http.state import CHAT, OVERLOAD
from orchestrator.pipeline import run
from orchestrator.pipeline.assistant import Assistant
from orchestrator.pipeline.turn import Emit, TurnInput
from orchestrator.reply import Reply
from orchestrator.text import clean, estimate_tokens
from service_kit.access import Access

routes = Routes("chat")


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


class _TurnBody(Body):
    message: Annotated[str, AfterValidator(_message)]
    profile: Annotated[dict[str, Any], AfterValidator(_profile)] | None = None
    stream: bool | None = None


class AskBody(_TurnBody):
    user_id: Id | None = None
    history: Annotated[list[HistoryMessage], Field(max_length=limits.HISTORY_MESSAGES)] | None = None


class MessageBody(_TurnBody):
    user_id: Id


class Preview(BaseModel):
    section_ids: list[str]
    characters: int
    estimated_tokens: int
    request: dict[str, Any]


IdempotencyKey = Annotated[
    Id | None,
    header("Idempotency-Key", "A repeat in the same conversation returns the stored reply and adds nothing."),
]


@routes.post("/v1/assistants/{name}/ask", Access.READ, may_be_urgent=True)
async def ask(request: web.Request, assistant: Assistant, body: AskBody) -> Reply | EventStream:
    """Answer one message; a user_id needs the backend key."""
    if body.user_id:
        require(request, Access.FULL, "naming a user_id")
    turn_input = _turn_input(assistant, body, body.history or ())
    turn_input = replace(turn_input, with_read_key=not allows(request, Access.FULL))
    await _admit(request, assistant, turn_input)
    return await _respond(request, body.stream, partial(request.app[CHAT].ask, assistant, turn_input))


@routes.post("/v1/assistants/{name}/conversations/{id}/messages", may_be_urgent=True)
async def send_message(
    request: web.Request, assistant: Assistant, id: Id, body: MessageBody, key: IdempotencyKey = None
) -> Reply | EventStream:
    """Answer a message in a stored conversation."""
    address = Address(assistant.config.name, id, body.user_id)
    turn_input = _turn_input(assistant, body)
    await _admit(request, assistant, turn_input)
    send = partial(request.app[CHAT].send, assistant, address, turn_input, key)
    return await _respond(request, body.stream, send)


@routes.post("/v1/assistants/{name}/preview")
async def preview(request: web.Request, assistant: Assistant, body: AskBody) -> Preview:
    """Show what would be sent to Claude."""
    section_ids, claude_request = await run.preview(
        assistant, _turn_input(assistant, body, body.history or ())
    )
    text = request_text(claude_request)
    return Preview(
        section_ids=section_ids,
        characters=len(text),
        estimated_tokens=estimate_tokens(text),
        request=claude_request,
    )


def _turn_input(
    assistant: Assistant, body: AskBody | MessageBody, history: Sequence[HistoryMessage] = ()
) -> TurnInput:
    """Users' text enters here, so this is where it is masked."""
    profile = body.profile if assistant.config.takes_profile else None
    public = assistant.config.public_contacts
    messages = for_prompt((Message(each.role, each.content) for each in history), public)
    # A placeholder can be a character longer than what it stands for.
    message = mask(body.message, public)[: limits.MESSAGE_CHARS]
    return TurnInput(message, body.user_id, profile or {}, messages)


async def _admit(request: web.Request, assistant: Assistant, asked: TurnInput) -> None:
    """An overloaded server still takes a message that calls for safety guidance."""
    if OVERLOAD in request and not await run.guidance_only(assistant, asked):
        raise request[OVERLOAD]


async def _respond(
    request: web.Request, stream: bool | None, produce: Callable[[Emit], Coroutine[Any, Any, Reply]]
) -> Reply | EventStream:
    return await stream_reply(request, produce) if stream else await produce(None)
