"""What the steps of one turn share."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

import chaja
from orchestrator import metrics
from orchestrator.claude.requests import Message, Request
from orchestrator.errors import ClaudeFailure
from orchestrator.reply import Reason, Reply, Usage
from service_kit.logs import request_id

if TYPE_CHECKING:
    from orchestrator.assistant import Assistant
    from orchestrator.pipeline.records import RecordList

log = logging.getLogger(__name__)

Output = TypeVar("Output", bound=BaseModel)

# Claude must finish this long before the deadline, so that the fallback still has time to search.
_FALLBACK_SECONDS = 1.5
_RETRIEVAL_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class Question:
    message: str
    user_id: str | None = None
    profile: Mapping[str, Any] = field(default_factory=dict)
    history: Sequence[Message] = ()
    summary: str = ""
    # Since the conversation's last turn; 0 for a history that the caller sent.
    idle_seconds: float = 0
    # The deletions that must take this question's cached answer with them.
    scopes: frozenset[str] = frozenset()

    @property
    def earlier(self) -> list[str]:
        """The user's earlier messages, newest first."""
        return [message for message, _ in self.exchanges]

    @property
    def exchanges(self) -> list[tuple[str, str]]:
        """The same, each with the reply that it got."""
        pairs = pairwise([*self.history, Message("user", self.message)])
        return [
            (said.content, after.content if after.role == "assistant" else "")
            for said, after in pairs
            if said.role == "user"
        ][::-1]


class Turn:
    def __init__(
        self, assistant: "Assistant", question: Question, emit: Callable[[str], None] | None = None
    ) -> None:
        self.assistant = assistant
        self.config = assistant.config
        self.question = question
        # Takes each new piece of the answer, if the client streams.
        self.emit = emit
        self.usage = Usage()
        self.timings_ms: dict[str, float] = {}
        self.records: RecordList | None = None
        self.notice_shown = ""
        # The collection's revision behind the evidence; a reply without one is never cached.
        self.revision = ""
        self._now = asyncio.get_running_loop().time
        self._deadline = self._now() + self.config.deadline_seconds

    def shorten(self, seconds: float) -> None:
        self._deadline = min(self._deadline, self._now() + seconds)

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - self._now(), 0.001)

    def retrieval(self, share: float = 1.0) -> chaja.AsyncClient:
        """The embedding service's client, for a call that may take this share of the time left."""
        seconds = min(self.seconds_left, _RETRIEVAL_SECONDS) * share
        return self.assistant.retrieval.with_options(timeout=seconds, request_id=request_id.get() or None)

    def context(self, rejected: object = None) -> dict[str, object]:
        """What every agent is told. The message comes last."""
        return {
            "summary": self.question.summary,
            "profile": self.question.profile,
            "records": self.records and self.records.for_prompt(),
            "notice_shown": self.notice_shown,
            "rejected": rejected,
            "message": self.question.message,
        }

    async def ask_claude(
        self,
        step: str,
        request: Request,
        output: type[Output],
        *,
        seconds: float = float("inf"),
        on_text: Callable[[str], None] | None = None,
    ) -> Output:
        assert self.assistant.claude
        reserve = min(_FALLBACK_SECONDS, self.config.deadline_seconds / 5)
        with self.timed(step):
            text = await self.assistant.claude.complete(
                request,
                deadline=min(self._deadline - reserve, self._now() + seconds),
                slots=self.assistant.claude_slots,
                usage=self.usage,
                prices=self.config.models.prices,
                on_text=on_text,
            )
        try:
            return output.model_validate_json(text)
        except ValidationError:
            self.survived(step, "Claude's reply does not fit the schema")
            raise ClaudeFailure("malformed") from None

    def fixed_reply(self, reason: Reason, agent: str | None = None) -> Reply:
        """The assistant's fixed text for a reason."""
        return Reply(
            answer=getattr(self.config.texts, reason),
            action="contact_support" if reason == "not_found" else "none",
            reason=reason,
            agent=agent or self.config.specialist.name,
        )

    def action(self, chosen: str) -> str:
        return next((name for name in self.config.all_actions if name.lower() == chosen.lower()), "none")

    def survived(self, step: str, problem: str) -> None:
        metrics.STEP_FAILURES.labels(self.config.name, step).inc()
        log.warning(problem, extra={"assistant": self.config.name, "step": step})

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            seconds = time.perf_counter() - start
            metrics.STEP_SECONDS.labels(self.config.name, step).observe(seconds)
            self.timings_ms[step] = round(self.timings_ms.get(step, 0) + seconds * 1000, 2)


TurnInput = Question
Emit = Callable[[str], None] | None
