"""Reading and deleting what is stored."""

from datetime import UTC, datetime
from typing import Literal

from aiohttp import web
from pydantic import BaseModel

from orchestrator.conversations import turns, unanswered
from orchestrator.conversations.address import Address
from orchestrator.http.ids import Id
from orchestrator.http.routing import Routes
from orchestrator.http.state import desk_for
from orchestrator.pipeline.assistant import Assistant
from orchestrator.reply import Reason, Source

routes = Routes("data")


class UserMessage(BaseModel):
    role: Literal["user"] = "user"
    content: str
    created_at: datetime


class AssistantMessage(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str
    created_at: datetime
    action: str
    reason: Reason
    agent: str
    sources: list[Source]
    id: str
    feedback: turns.Thumb | None


class Conversation(BaseModel):
    id: str
    assistant: str
    user_id: str
    summary: str
    messages: list[UserMessage | AssistantMessage]


class AskedQuestion(BaseModel):
    assistant: str
    question: str
    asked_at: datetime


class UserData(BaseModel):
    user_id: str
    conversations: list[Conversation]
    unanswered: list[AskedQuestion]


@routes.get("/v1/assistants/{name}/conversations/{id}")
async def get_conversation(request: web.Request, name: Id, id: Id, user_id: Id) -> Conversation:
    """Read a conversation."""
    return _conversation(*await desk_for(request).store.read(turns.read_whole, Address(name, id, user_id)))


@routes.delete("/v1/assistants/{name}/conversations/{id}")
async def delete_conversation(request: web.Request, assistant: Assistant, id: Id, user_id: Id) -> None:
    """Delete a conversation."""
    # The assistant must exist, or a mistyped name would read as a deletion that happened.
    await desk_for(request).eraser.delete_conversation(Address(assistant.config.name, id, user_id))


@routes.get("/v1/users/{user_id}")
async def get_user(request: web.Request, user_id: Id) -> UserData:
    """Read all of a user's data."""
    store = desk_for(request).store
    conversations = [_conversation(*each) for each in await store.read(turns.read_all_of, user_id)]
    questions = [
        AskedQuestion(assistant=assistant, question=question, asked_at=_time(at))
        for assistant, question, at in await store.read(unanswered.asked_by, user_id)
    ]
    return UserData(user_id=user_id, conversations=conversations, unanswered=questions)


@routes.delete("/v1/users/{user_id}")
async def delete_user(request: web.Request, user_id: Id) -> None:
    """Delete all of a user's data."""
    await desk_for(request).eraser.delete_user(user_id)


def _conversation(conversation: turns.Conversation, stored: list[turns.StoredTurn]) -> Conversation:
    messages: list[UserMessage | AssistantMessage] = []
    for turn in stored:
        created_at = _time(turn.created_at)
        details = turn.reply.model_dump(include={"id", "action", "reason", "agent", "sources"})
        details["feedback"] = turn.feedback
        messages.append(UserMessage(content=turn.message, created_at=created_at))
        messages.append(AssistantMessage(content=turn.reply.answer, created_at=created_at, **details))
    return Conversation(
        id=conversation.id,
        assistant=conversation.assistant,
        user_id=conversation.user_id,
        summary=conversation.summary,
        messages=messages,
    )


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
