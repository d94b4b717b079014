"""Asking an assistant."""

from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from aiohttp import web
from pydantic import BaseModel, Field

from orchestrator import limits
from orchestrator.claude.requests import request_text
from orchestrator.conversations.address import Address
from orchestrator.http.access import allows, require
from orchestrator.http.bodies import Body
from orchestrator.http.ids import Id
from orchestrator.http.messages import HistoryMessage, MessageText, Profile, turn_input
from orchestrator.http.routing import Routes, header
from orchestrator.http.sse import EventStream, stream_reply
from orchestrator.http.state import CHAT, OVERLOAD
from orchestrator.pipeline import run
from orchestrator.pipeline.assistant import Assistant
from orchestrator.pipeline.turn import Emit, TurnInput
from orchestrator.reply import Reply
from orchestrator.text import estimate_tokens
from service_kit.access import Access

routes = Routes("chat")


class _TurnBody(Body):
    message: MessageText
    profile: Profile | None = None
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
    asked = turn_input(assistant.config, body, body.history or ())
    asked = replace(asked, with_read_key=not allows(request, Access.FULL))
    await _admit(request, assistant, asked)
    return await _respond(request, body.stream, partial(request.app[CHAT].ask, assistant, asked))


@routes.post("/v1/assistants/{name}/conversations/{id}/messages", may_be_urgent=True)
async def send_message(
    request: web.Request, assistant: Assistant, id: Id, body: MessageBody, key: IdempotencyKey = None
) -> Reply | EventStream:
    """Answer a message in a stored conversation."""
    address = Address(assistant.config.name, id, body.user_id)
    asked = turn_input(assistant.config, body)
    await _admit(request, assistant, asked)
    send = partial(request.app[CHAT].send, assistant, address, asked, key)
    return await _respond(request, body.stream, send)


@routes.post("/v1/assistants/{name}/preview")
async def preview(request: web.Request, assistant: Assistant, body: AskBody) -> Preview:
    """Show what would be sent to Claude."""
    section_ids, claude_request = await run.preview(
        assistant, turn_input(assistant.config, body, body.history or ())
    )
    text = request_text(claude_request)
    return Preview(
        section_ids=section_ids,
        characters=len(text),
        estimated_tokens=estimate_tokens(text),
        request=claude_request,
    )


async def _admit(request: web.Request, assistant: Assistant, asked: TurnInput) -> None:
    """An overloaded server still takes a message that calls for safety guidance."""
    if OVERLOAD in request and not await run.guidance_only(assistant, asked):
        raise request[OVERLOAD]


async def _respond(
    request: web.Request, stream: bool | None, produce: Callable[[Emit], Coroutine[Any, Any, Reply]]
) -> Reply | EventStream:
    return await stream_reply(request, produce) if stream else await produce(None)
