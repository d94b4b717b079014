"""Queries that read and extend a conversation."""

import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import sqlalchemy as sa

from orchestrator import limits
from orchestrator.claude.requests import Message
from orchestrator.conversations import deletion
from orchestrator.conversations.address import Address, digest
from orchestrator.conversations.history import first_turn_shown
from orchestrator.conversations.store import lock
from orchestrator.conversations.tables import conversations, feedback, turns
from orchestrator.errors import ApiError
from orchestrator.reply import Reply

Thumb = Literal["up", "down"]


class ConversationFull(ApiError):
    def __init__(self) -> None:
        super().__init__(
            400, f"a conversation holds at most {limits.CONVERSATION_TURNS} turns: start a new one"
        )


@dataclass(frozen=True, slots=True)
class StoredTurn:
    message: str
    reply: Reply
    created_at: float
    feedback: Thumb | None = None


@dataclass(frozen=True, slots=True)
class Conversation:
    uid: str
    assistant: str
    id: str
    user_id: str
    turns: int
    summary: str
    summarised_turns: int


@dataclass(frozen=True, slots=True)
class Arrival:
    """A message as it came in."""

    address: Address
    message: str
    idempotency_key: str | None
    time: float


def reply_id(uid: str, position: int) -> str:
    return f"{uid}-{position}"


def find(connection: sa.Connection, address: Address) -> Conversation | None:
    where = (conversations.c.assistant == address.assistant, conversations.c.id == address.id)
    row = connection.execute(sa.select(conversations).where(*where)).first()
    if row and row.user_id != address.user_id:
        raise ApiError(403, "this conversation belongs to another user")
    return Conversation(*row) if row else None


def read_turns(
    connection: sa.Connection, uid: str, start: int = 0, count: int | None = None
) -> list[StoredTurn]:
    query = sa.select(turns).where(turns.c.conversation == uid, turns.c.position >= start)
    return [_stored(row) for row in connection.execute(query.order_by(turns.c.position).limit(count))]


def read_with_feedback(connection: sa.Connection, uid: str) -> list[StoredTurn]:
    query = sa.select(feedback.c.reply, feedback.c.thumb).where(feedback.c.conversation == uid)
    thumbs = {row.reply: row.thumb for row in connection.execute(query)}
    return [replace(turn, feedback=thumbs.get(turn.reply.id)) for turn in read_turns(connection, uid)]


def read_whole(connection: sa.Connection, address: Address) -> tuple[Conversation, list[StoredTurn]]:
    conversation = find(connection, address)
    if conversation is None:
        raise ApiError(404, "there is no such conversation")
    return conversation, read_with_feedback(connection, conversation.uid)


def read_all_of(connection: sa.Connection, user_id: str) -> list[tuple[Conversation, list[StoredTurn]]]:
    query = sa.select(conversations).where(conversations.c.user_id == user_id)
    rows = connection.execute(query.order_by(conversations.c.assistant, conversations.c.id)).all()
    return [(Conversation(*row), read_with_feedback(connection, row.uid)) for row in rows]


def read_context(connection: sa.Connection, arrival: Arrival) -> Reply | tuple[str, list[StoredTurn]]:
    """The summary and the turns to show Claude, or the stored reply if this is a retry."""
    conversation = find(connection, arrival.address)
    if conversation is None:
        return "", []
    if earlier := _earlier_reply(connection, conversation, arrival):
        return earlier
    if conversation.turns >= limits.CONVERSATION_TURNS:
        raise ConversationFull
    start = first_turn_shown(conversation.turns, conversation.summarised_turns)
    return conversation.summary, read_turns(connection, conversation.uid, start)


def append(
    connection: sa.Connection,
    arrival: Arrival,
    reply: Reply,
    also: Callable[[sa.Connection, Conversation, Reply], None],
) -> tuple[Conversation, Reply]:
    """Returns the conversation as it now stands, and the reply that is stored.

    `also` stores whatever else a new turn brings, in the same transaction.
    """
    address = arrival.address
    lock(connection, digest(address.user_id))
    if deletion.happened_since(connection, address.scopes, arrival.time):
        raise ApiError(409, "the conversation was deleted while this message was being answered")
    conversation = find(connection, address)
    if conversation is None:
        conversation = Conversation(
            uuid.uuid4().hex, address.assistant, address.id, address.user_id, 0, "", 0
        )
        connection.execute(sa.insert(conversations), asdict(conversation))
    # A replica that stalled past its place in the queue may have answered the same key meanwhile.
    elif earlier := _earlier_reply(connection, conversation, arrival):
        return conversation, earlier
    reply = reply.model_copy(update={"id": reply_id(conversation.uid, conversation.turns)})
    turn = {
        "conversation": conversation.uid,
        "position": conversation.turns,
        "message": arrival.message,
        "reply": reply.model_dump_json(),
        "reason": reply.reason,
        "idempotency_key": arrival.idempotency_key,
        "created_at": time.time(),
    }
    connection.execute(sa.insert(turns), turn)
    conversation = replace(conversation, turns=conversation.turns + 1)
    connection.execute(
        sa.update(conversations)
        .where(conversations.c.uid == conversation.uid)
        .values(turns=conversation.turns)
    )
    also(connection, conversation, reply)
    return conversation, reply


def _earlier_reply(connection: sa.Connection, conversation: Conversation, arrival: Arrival) -> Reply | None:
    if arrival.idempotency_key is None:
        return None
    where = (turns.c.conversation == conversation.uid, turns.c.idempotency_key == arrival.idempotency_key)
    row = connection.execute(sa.select(turns).where(*where)).first()
    if row and row.message != arrival.message:
        raise ApiError(409, "this Idempotency-Key was already used for another message")
    return _stored(row).reply if row else None


def _stored(row: Any) -> StoredTurn:
    reply = Reply.model_validate_json(row.reply)
    reply.id = reply_id(row.conversation, row.position)
    return StoredTurn(row.message, reply, row.created_at)


def messages_of(turns: Iterable[StoredTurn]) -> list[Message]:
    pairs = ((Message("user", turn.message), Message("assistant", turn.reply.answer)) for turn in turns)
    return [message for pair in pairs for message in pair]
