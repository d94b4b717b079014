"""Reading and deleting what is stored."""

from datetime import UTC, datetime

from aiohttp import web

from orchestrator import limits
from orchestrator.conversations import turns, unanswered
from orchestrator.errors import ApiError
from orchestrator.http.bodies import json_response
from orchestrator.http.chat_bodies import address_of, checked_id
from orchestrator.http.state import CHAT, assistant_for

routes = web.RouteTableDef()

_CONVERSATION = "/v1/assistants/{name}/conversations/{id:[^/]+}"
_USER = "/v1/users/{user_id:[^/]+}"


@routes.get(_CONVERSATION)
async def get_conversation(request: web.Request) -> web.Response:
    address = address_of(request, request.query.get("user_id", ""))
    return json_response(_conversation(*await request.app[CHAT].store.read(turns.read_whole, address)))


@routes.delete(_CONVERSATION)
async def delete_conversation(request: web.Request) -> web.Response:
    # A mistyped name must not read as a deletion that happened.
    assistant_for(request)
    await request.app[CHAT].delete_conversation(address_of(request, request.query.get("user_id", "")))
    return web.Response(status=204)


@routes.get(_USER)
async def get_user(request: web.Request) -> web.Response:
    store, user_id = request.app[CHAT].store, checked_id("user_id", request.match_info["user_id"])
    conversations = [_conversation(*each) for each in await store.read(turns.read_all_of, user_id)]
    questions = [
        {"assistant": assistant, "question": question, "asked_at": _time(at)}
        for assistant, question, at in await store.read(unanswered.asked_by, user_id)
    ]
    return json_response({"user_id": user_id, "conversations": conversations, "unanswered": questions})


@routes.delete(_USER)
async def delete_user(request: web.Request) -> web.Response:
    await request.app[CHAT].delete_user(checked_id("user_id", request.match_info["user_id"]))
    return web.Response(status=204)


@routes.get("/v1/assistants/{name}/unanswered")
async def list_unanswered(request: web.Request) -> web.Response:
    name, limit = assistant_for(request).config.name, request.query.get("limit", "100")
    if not (limit.isdecimal() and len(limit) < 10 and 1 <= int(limit) <= limits.UNANSWERED_QUESTIONS):
        raise ApiError(400, f"limit: must be a whole number from 1 to {limits.UNANSWERED_QUESTIONS}")
    questions = [
        {"question": question, "count": count, "last_asked_at": _time(at)}
        for question, count, at in await request.app[CHAT].store.read(unanswered.most_asked, name, int(limit))
    ]
    return json_response({"questions": questions})


def _conversation(conversation: turns.Conversation, stored: list[turns.StoredTurn]) -> dict[str, object]:
    messages = []
    for turn in stored:
        created_at = _time(turn.created_at)
        details = turn.reply.model_dump(include={"action", "reason", "agent", "sources"})
        messages.append({"role": "user", "content": turn.message, "created_at": created_at})
        messages.append(
            {"role": "assistant", "content": turn.reply.answer, "created_at": created_at, **details}
        )
    return {
        "id": conversation.id,
        "assistant": conversation.assistant,
        "user_id": conversation.user_id,
        "summary": conversation.summary,
        "messages": messages,
    }


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
