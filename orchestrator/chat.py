"""What the chat API does: the pipeline, with the store and the desk around it."""

import asyncio
import time
import uuid
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sqlalchemy as sa

from orchestrator import metrics
from orchestrator.conversations import history, turns
from orchestrator.conversations.address import Address, digest
from orchestrator.conversations.masking import mask
from orchestrator.conversations.summaries import Summaries
from orchestrator.desk import follow_up, outcomes
from orchestrator.desk.desk import Desk
from orchestrator.errors import ApiError, RateLimited
from orchestrator.pipeline.assistant import Assistant
from orchestrator.pipeline.run import guidance_only, run
from orchestrator.pipeline.turn import Emit, TurnInput
from orchestrator.reply import Reply

# Safety guidance waits no longer than this for the store, or for the conversation's earlier turns.
_GUIDANCE_SECONDS = 2


class _Progress:
    """How far a turn in a conversation has come."""

    def __init__(self) -> None:
        self.started: asyncio.Future[None] = asyncio.Future()
        self.answered: asyncio.Future[Reply] = asyncio.Future()


class Chat:
    def __init__(self, desk: Desk) -> None:
        self.desk, self.assistants, self.store = desk, desk.assistants, desk.store
        self._summaries = Summaries(desk.store, desk.locks)

    async def close(self) -> None:
        await self._summaries.close()

    async def ask(self, assistant: Assistant, asked: TurnInput, emit: Emit) -> Reply:
        asked_at = time.time()
        asked = replace(asked, scopes=frozenset({digest(asked.user_id)} if asked.user_id else ()))
        reply = await self._answer(assistant, asked, emit)
        await follow_up.store_alone(self.desk, assistant.config, asked, reply, asked_at)
        return reply

    async def try_out(self, assistant: Assistant, question: str) -> Reply:
        """For an operator. It costs what it costs, but is not counted, listed or sent to the webhook."""
        is_spent = self.desk.ledger.is_spent(assistant.config)
        return await run(assistant, TurnInput(question, without_claude=is_spent))

    async def send(
        self,
        assistant: Assistant,
        address: Address,
        asked: TurnInput,
        idempotency_key: str | None,
        emit: Emit,
    ) -> Reply:
        arrival = turns.Arrival(address, asked.message, idempotency_key, time.time())
        asked = replace(asked, scopes=address.scopes)
        progress = _Progress()
        turn = asyncio.create_task(self._send(assistant, arrival, asked, emit, progress))
        try:
            guidance = await _guidance_held_up(turn, progress, assistant, asked)
        except BaseException:
            if progress.answered.done() and outcomes.is_alert(progress.answered.result()):
                self.desk.tasks.start(turn, must_finish=True)
            else:
                turn.cancel()
            raise
        if guidance and not turn.done():
            self.desk.tasks.start(turn, must_finish=True)
            return guidance
        return await turn

    async def _send(
        self, assistant: Assistant, arrival: turns.Arrival, asked: TurnInput, emit: Emit, progress: _Progress
    ) -> Reply:
        config, address, reply = assistant.config, arrival.address, None
        try:
            async with self.desk.locks.hold(digest(address.assistant, address.id)):
                context = await self.store.read(turns.read_context, arrival)
                if isinstance(context, Reply):
                    return context
                asked = _in_context(asked, *context, config.public_contacts, now=arrival.time)
                progress.started.set_result(None)
                reply = await self._answer(assistant, asked, emit, address.id)
                progress.answered.set_result(reply)
                also = partial(follow_up.store_with_turn, config, asked)
                try:
                    conversation, reply = await self.store.write(turns.append, arrival, reply, also)
                except ApiError:
                    # It was deleted meanwhile, perhaps before this turn's answer entered the cache.
                    self.desk.eraser.forget_answers(address.scopes)
                    raise
        except (sa.exc.SQLAlchemyError, turns.ConversationFull):
            if reply is None and (guidance := await guidance_only(assistant, asked)):
                reply = _identified(guidance)
                self.desk.ledger.count(config.name, reply)
            if reply is None or not outcomes.is_alert(reply):
                raise
            await follow_up.store_alone(self.desk, config, asked, reply, arrival.time, address.id)
            return reply
        if assistant.claude and not self.desk.ledger.is_spent(config):
            self._summaries.update_if_due(config, assistant.claude, conversation)
        return reply

    async def _answer(
        self, assistant: Assistant, asked: TurnInput, emit: Emit, conversation_id: str | None = None
    ) -> Reply:
        """A turn within the user's rate limit and the assistant's budget. Guidance passes both."""
        config = assistant.config
        if seconds := await self.desk.rates.seconds_to_wait(config, asked.user_id):
            metrics.LIMITED.labels(config.name, "rate").inc()
            reply = await guidance_only(assistant, asked)
            if reply is None:
                raise RateLimited(seconds)
        else:
            if assistant.claude and self.desk.ledger.is_spent(config):
                metrics.LIMITED.labels(config.name, "budget").inc()
                asked = replace(asked, without_claude=True)
            reply = await self._run(assistant, asked, emit, conversation_id)
        self.desk.ledger.count(config.name, reply)
        return _identified(reply)

    async def _run(
        self, assistant: Assistant, asked: TurnInput, emit: Emit, conversation_id: str | None
    ) -> Reply:
        """Someone in an emergency may leave on reading the guidance. The webhook still hears of it."""
        config, asked_at = assistant.config, time.time()
        shown: list[Reply] = []

        async def alert_if_raised() -> None:
            if guidance := shown[0] if shown else await guidance_only(assistant, asked):
                alert = _identified(guidance)
                await follow_up.store_alone(self.desk, config, asked, alert, asked_at, conversation_id)

        try:
            return await run(assistant, asked, emit, on_guidance=shown.append)
        except asyncio.CancelledError:
            if config.webhook:
                self.desk.tasks.start(alert_if_raised(), must_finish=True)
            raise


async def _guidance_held_up(
    turn: asyncio.Task[Reply], progress: _Progress, assistant: Assistant, asked: TurnInput
) -> Reply | None:
    """Safety guidance that has waited too long for the store, before the turn or after it."""
    first = asyncio.FIRST_COMPLETED
    started: list[asyncio.Future[Any]] = [turn, progress.started]
    ready, _ = await asyncio.wait(started, timeout=_GUIDANCE_SECONDS, return_when=first)
    if not ready and (guidance := await guidance_only(assistant, asked)):
        return _identified(guidance)
    await asyncio.wait([turn, progress.answered], return_when=first)
    if turn.done() or not outcomes.is_alert(reply := progress.answered.result()):
        return None
    await asyncio.wait([turn], timeout=_GUIDANCE_SECONDS)
    return reply


def _in_context(
    asked: TurnInput, summary: str, earlier: list[turns.StoredTurn], public: Sequence[str], now: float
) -> TurnInput:
    return replace(
        asked,
        history=history.for_prompt(turns.messages_of(earlier), public),
        summary=mask(summary, public),
        idle_seconds=now - earlier[-1].created_at if earlier else 0,
    )


def _identified(reply: Reply) -> Reply:
    """A turn that is stored gets another id, which names its place."""
    return reply.model_copy(update={"id": uuid.uuid4().hex})
