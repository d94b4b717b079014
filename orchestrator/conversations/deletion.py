"""Queries that delete a user's data, and keep work in flight from bringing it back."""

import json
import time
from collections.abc import Collection

import sqlalchemy as sa

from orchestrator.conversations.address import Address, digest
from orchestrator.conversations.store import lock
from orchestrator.conversations.tables import (
    conversations,
    deletions,
    is_last_turn,
    outbox,
    turns,
    unanswered,
)
from orchestrator.errors import ApiError

# Far longer than any turn runs.
_REMEMBER_SECONDS = 3_600
# Turns wait while SQLite deletes, so a backlog goes in small transactions.
_EXPIRED_AT_ONCE = 200


def delete_conversation(connection: sa.Connection, address: Address) -> str:
    """Returns the scope that was deleted. What belongs to the conversation goes by cascade."""
    lock(connection, digest(address.user_id))
    where = (conversations.c.assistant == address.assistant, conversations.c.id == address.id)
    if connection.scalar(sa.select(conversations.c.user_id).where(*where)) not in (None, address.user_id):
        raise ApiError(403, "this conversation belongs to another user")
    connection.execute(sa.delete(conversations).where(*where, conversations.c.user_id == address.user_id))
    # A turn that was cut short has an event, but no stored conversation to cascade from.
    loose = sa.select(outbox.c.id, outbox.c.body)
    events = connection.execute(loose.filter_by(assistant=address.assistant, user_id=address.user_id))
    ids = [each.id for each in events if json.loads(each.body)["data"]["conversation_id"] == address.id]
    connection.execute(sa.delete(outbox).where(outbox.c.id.in_(ids)))
    return _remember(connection, address.scope)


def delete_user(connection: sa.Connection, user_id: str) -> str:
    lock(connection, digest(user_id))
    connection.execute(sa.delete(conversations).where(conversations.c.user_id == user_id))
    connection.execute(sa.delete(unanswered).where(unanswered.c.user_id == user_id))
    connection.execute(sa.delete(outbox).where(outbox.c.user_id == user_id))
    return _remember(connection, digest(user_id))


def delete_older(connection: sa.Connection, assistant: str, moment: float) -> bool:
    """A conversation is as old as its last turn. Returns whether there may be more to delete."""
    for table, column in ((unanswered, unanswered.c.asked_at), (outbox, outbox.c.created_at)):
        connection.execute(sa.delete(table).where(table.c.assistant == assistant, column < moment))
    query = sa.select(conversations.c.uid).join(turns, is_last_turn)
    query = query.where(conversations.c.assistant == assistant, turns.c.created_at < moment)
    # A conversation that is getting a new turn is locked, and so is passed over.
    query = query.limit(_EXPIRED_AT_ONCE).with_for_update(of=conversations, skip_locked=True)
    expired = connection.scalars(query).all()
    connection.execute(sa.delete(conversations).where(conversations.c.uid.in_(expired)))
    return len(expired) == _EXPIRED_AT_ONCE


def still_wanted(
    connection: sa.Connection, user_id: str | None, scopes: Collection[str], since: float
) -> bool:
    """False if one of the scopes was deleted since then. A later deletion waits for this transaction."""
    if not user_id:
        return True
    lock(connection, digest(user_id))
    return not happened_since(connection, scopes, since)


def happened_since(connection: sa.Connection, scopes: Collection[str], moment: float) -> bool:
    query = sa.select(deletions.c.scope).where(
        deletions.c.scope.in_(scopes), deletions.c.deleted_at >= moment
    )
    return connection.execute(query).first() is not None


def scopes_since(connection: sa.Connection, moment: float) -> set[tuple[str, float]]:
    query = sa.select(deletions).where(deletions.c.deleted_at >= moment)
    return {(row.scope, row.deleted_at) for row in connection.execute(query)}


def forget_old(connection: sa.Connection) -> None:
    connection.execute(sa.delete(deletions).where(deletions.c.deleted_at < time.time() - _REMEMBER_SECONDS))


def _remember(connection: sa.Connection, scope: str) -> str:
    connection.execute(sa.delete(deletions).where(deletions.c.scope == scope))
    connection.execute(sa.insert(deletions).values(scope=scope, deleted_at=time.time()))
    return scope
