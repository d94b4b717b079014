"""What a turn leaves for the support team: an unanswered question, and an event for the webhook."""

import asyncio
import logging
import time

import sqlalchemy as sa

from orchestrator.config.schema import AssistantConfig
from orchestrator.conversations import deletion, unanswered
from orchestrator.conversations.turns import Conversation
from orchestrator.desk import outcomes
from orchestrator.desk.desk import Desk
from orchestrator.desk.webhook import outbox
from orchestrator.pipeline.turn import TurnInput
from orchestrator.reply import Reply

log = logging.getLogger(__name__)

_REPLY_WAITS_SECONDS = 1
# Bounds the memory that follow-ups take while the store is down. Alerts have room kept for them.
_MOST_WAITING = 1_000
_MOST_WAITING_WITH_ALERTS = 2_000
# An alert outlasts this much of a store's outage. A deletion must be remembered for longer.
_ALERT_SECONDS = 1_800
_RETRY_SECONDS = 5


def store_with_turn(
    config: AssistantConfig,
    asked: TurnInput,
    connection: sa.Connection,
    conversation: Conversation,
    reply: Reply,
) -> None:
    _store(connection, config, asked, reply, conversation.id, conversation.uid)


async def store_alone(
    desk: Desk,
    config: AssistantConfig,
    asked: TurnInput,
    reply: Reply,
    asked_at: float,
    conversation_id: str | None = None,
) -> None:
    """For a turn that is not stored itself. If the store is slow, this goes on behind the reply."""

    def unless_deleted(connection: sa.Connection) -> None:
        if deletion.still_wanted(connection, asked.user_id, asked.scopes, asked_at):
            _store(connection, config, asked, reply, conversation_id, None)

    async def keep_trying() -> None:
        while True:
            try:
                return await desk.store.write(unless_deleted)
            except sa.exc.SQLAlchemyError:
                if not outcomes.is_alert(reply) or time.time() > asked_at + _ALERT_SECONDS:
                    log.exception("an unanswered question or a webhook event could not be stored")
                    return None
            await asyncio.sleep(_RETRY_SECONDS)

    if not (_is_listed(config, reply) or _is_sent(config, reply)):
        return
    if len(desk.tasks) >= (_MOST_WAITING_WITH_ALERTS if outcomes.is_alert(reply) else _MOST_WAITING):
        log.error("too much waits for the store: the follow-up of a reply (%s) is dropped", reply.reason)
    else:
        await asyncio.wait([desk.tasks.start(keep_trying(), must_finish=True)], timeout=_REPLY_WAITS_SECONDS)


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
