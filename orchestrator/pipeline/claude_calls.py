"""Claude as one turn uses it: within the turn's deadline, counted in its trace, parsed to a type."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError

from orchestrator.claude.requests import Request, cached_apart
from orchestrator.config.schema import AssistantConfig
from orchestrator.errors import ClaudeFailure
from orchestrator.pipeline.trace import Deadline, Trace

if TYPE_CHECKING:
    from orchestrator.claude.client import Claude

Output = TypeVar("Output", bound=BaseModel)

# Claude must finish this long before the deadline, so that the fallback still has time to search.
_FALLBACK_SECONDS = 1.5


@dataclass(frozen=True, slots=True)
class ClaudeCalls:
    config: AssistantConfig
    client: "Claude"
    slots: asyncio.Semaphore
    deadline: Deadline
    trace: Trace
    with_read_key: bool = False

    async def ask(
        self,
        step: str,
        request: Request,
        output: type[Output],
        *,
        seconds: float = float("inf"),
        on_text: Callable[[str], None] | None = None,
    ) -> Output:
        """Raises ClaudeFailure if no usable reply comes."""
        reserve = min(_FALLBACK_SECONDS, self.config.deadline_seconds / 5)
        with self.trace.timed(step):
            text = await self.client.complete(
                cached_apart(request) if self.with_read_key else request,
                deadline=Deadline(self.deadline.at - reserve).within(seconds).at,
                slots=self.slots,
                usage=self.trace.usage,
                prices=self.config.models.prices,
                on_text=on_text,
            )
        try:
            return output.model_validate_json(text)
        except ValidationError:
            self.trace.step_failed(step, "Claude's reply does not fit the schema")
            raise ClaudeFailure("malformed") from None
