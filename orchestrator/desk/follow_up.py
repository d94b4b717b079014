"""What a turn leaves for the support team: an unanswered question, and an event for the webhook."""

import asyncio
import logging
import time

import sqlalchemy as sa

from orchestrator.config.schema import AssistantConfig
from orchestrator.conversations import deletion, unanswered
from orchestrator.conversations.store import Store
from orchestrator.conversations.turns import Conversation
from orchestrator.desk import outcomes
from orchestrator.desk.webhook import outbox
from orchestrator.pipeline.turn import TurnInput
from orchestrator.reply import Reply

log = logging.getLogger(__name__)

# For `store_alone`, which then goes on behind the reply.
REPLY_WAITS_SECONDS = 1
# An alert outlasts this much of a store's outage. A deletion must be remembered for longer.
_ALERT_SECONDS = 1_800
_RETRY_SECONDS = 5


def is_needed(config: AssistantConfig, reply: Reply) -> bool:
    return _is_listed(config, reply) or _is_sent(config, reply)


def store_with_turn(
    config: AssistantConfig,
    asked: TurnInput,
    connection: sa.Connection,
    conversation: Conversation,
    reply: Reply,
) -> None:
    _store(connection, config, asked, reply, conversation.id, conversation.uid)


async def store_alone(
    store: Store,
    config: AssistantConfig,
    asked: TurnInput,
    reply: Reply,
    asked_at: float,
    conversation_id: str | None,
) -> None:
    """For a turn that is not stored itself."""

    def unless_deleted(connection: sa.Connection) -> None:
        if deletion.still_wanted(connection, asked.user_id, asked.scopes, asked_at):
            _store(connection, config, asked, reply, conversation_id, None)

    while True:
        try:
            return await store.write(unless_deleted)
        except sa.exc.SQLAlchemyError:
            if not outcomes.is_alert(reply) or time.time() > asked_at + _ALERT_SECONDS:
                log.exception("an unanswered question or a webhook event could not be stored")
                return None
        await asyncio.sleep(_RETRY_SECONDS)


def _store(
    connection: sa.Connection,
    config: AssistantConfig,
    asked: TurnInput,
    reply: Reply,
    conversation_id: str | None,
    uid: str | None,
) -> None:
    if _is_listed(config, reply):
        unanswered.add(connection, config.name, asked.message, asked.user_id, uid)
    if _is_sent(config, reply):
        outbox.add(connection, config.name, asked, reply, conversation_id, uid)


def _is_listed(config: AssistantConfig, reply: Reply) -> bool:
    return config.keep_unanswered and reply.is_unanswered


def _is_sent(config: AssistantConfig, reply: Reply) -> bool:
    return config.webhook is not None and (outcomes.is_alert(reply) or outcomes.is_hand_over(reply))
