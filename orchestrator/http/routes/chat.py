"""Asking an assistant."""

from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import Any

from aiohttp import web

from orchestrator.assistant import Assistant
from orchestrator.chat import Emit
from orchestrator.claude.requests import Message, request_text
from orchestrator.conversations.history import for_prompt
from orchestrator.http.access import needs, require
from orchestrator.http.bodies import json_response, read_json
from orchestrator.http.chat_bodies import AskBody, HistoryMessage, MessageBody, address_of, checked_id
from orchestrator.http.sse import stream_reply
from orchestrator.http.state import CHAT, HAS_CLAUDE, assistant_for
from orchestrator.pipeline import evidence, specialist
from orchestrator.pipeline.turn import Question, Turn
from orchestrator.reply import Reply
from orchestrator.text import estimate_tokens
from service_kit.access import Access

routes = web.RouteTableDef()


@routes.get("/v1/assistants")
@needs(Access.READ)
async def list_assistants(request: web.Request) -> web.Response:
    configs = [assistant.config for assistant in request.app[CHAT].assistants.values()]
    assistants = [
        {
            "name": config.name,
            "collection": config.collection,
            "takes_profile": config.takes_profile,
            "actions": list(config.all_actions),
        }
        for config in configs
    ]
    return json_response({"assistants": assistants, "claude": request.app[HAS_CLAUDE]})


@routes.post("/v1/assistants/{name}/ask")
@needs(Access.READ)
async def ask(request: web.Request) -> web.StreamResponse:
    assistant, body = assistant_for(request), await read_json(request, AskBody)
    if body.user_id:
        require(request, Access.FULL, "naming a user_id")
    question = _question(assistant, body, body.history or ())
    return await _respond(request, body.stream, partial(request.app[CHAT].ask, assistant, question))


@routes.post("/v1/assistants/{name}/conversations/{id:[^/]+}/messages")
async def send_message(request: web.Request) -> web.StreamResponse:
    assistant, body = assistant_for(request), await read_json(request, MessageBody)
    key = request.headers.get("Idempotency-Key")
    send = partial(
        request.app[CHAT].send,
        assistant,
        address_of(request, body.user_id),
        _question(assistant, body),
        checked_id("Idempotency-Key", key) if key else None,
    )
    return await _respond(request, body.stream, send)


@routes.post("/v1/assistants/{name}/preview")
async def preview(request: web.Request) -> web.Response:
    assistant, body = assistant_for(request), await read_json(request, AskBody)
    turn = Turn(assistant, _question(assistant, body, body.history or ()))
    found = await evidence.first_look(turn)
    claude_request = specialist.request_for(turn, found)
    text = request_text(claude_request)
    return json_response(
        {
            "section_ids": [section.id for section in found.sections],
            "characters": len(text),
            "estimated_tokens": estimate_tokens(text),
            "request": claude_request,
        }
    )


def _question(
    assistant: Assistant, body: AskBody | MessageBody, history: Sequence[HistoryMessage] = ()
) -> Question:
    profile = body.profile if assistant.config.takes_profile else None
    messages = for_prompt(Message(each.role, each.content) for each in history)
    return Question(body.message, body.user_id, profile or {}, messages)


async def _respond(
    request: web.Request, stream: bool | None, produce: Callable[[Emit], Coroutine[Any, Any, Reply]]
) -> web.StreamResponse:
    return await stream_reply(request, produce) if stream else json_response(await produce(None))
