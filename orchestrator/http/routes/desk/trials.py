"""Trying an assistant out. It costs what it costs, and leaves no other mark."""

from dataclasses import replace
from typing import Any

from aiohttp import web
from pydantic import BaseModel, Field, field_validator

from orchestrator import limits
from orchestrator.claude.models import Provider
from orchestrator.claude.requests import as_json
from orchestrator.conversations.masking import mask
from orchestrator.desk import checkup
from orchestrator.errors import ApiError
from orchestrator.http.bodies import Body, Text
from orchestrator.http.ids import Id
from orchestrator.http.routing import Routes
from orchestrator.http.state import PHRASINGS, desk_for
from orchestrator.pipeline.assistant import Assistant
from orchestrator.pipeline.run import run
from orchestrator.pipeline.turn import TurnInput
from orchestrator.reply import Reply

routes = Routes("review")


class TrialBody(Body):
    message: Text = Field(max_length=limits.MESSAGE_CHARS)
    user_id: Id | None = None
    profile: dict[str, Any] | None = None

    @field_validator("profile")
    @classmethod
    def _check_size(cls, profile: dict[str, Any] | None) -> dict[str, Any] | None:
        if len(as_json(profile)) > limits.PROFILE_CHARS:
            raise ValueError(f"must be at most {limits.PROFILE_CHARS} characters of JSON")
        return profile


class ClaudeCheck(BaseModel):
    provider: Provider
    agents: list[checkup.AgentCheck]


@routes.post("/v1/assistants/{name}/trials")
async def try_message(request: web.Request, assistant: Assistant, body: TrialBody) -> Reply:
    """Answer afresh: past the answer cache, the figures, the unanswered list and the webhook."""
    _require_budget(request, assistant)
    config = assistant.config
    uncached = config.model_copy(update={"cache": config.cache.model_copy(update={"answers": False})})
    message = mask(body.message, config.public_contacts)[: limits.MESSAGE_CHARS]
    profile = body.profile if config.takes_profile else None
    return await run(replace(assistant, config=uncached), TurnInput(message, body.user_id, profile or {}))


@routes.post("/v1/assistants/{name}/claude-check")
async def check_claude(request: web.Request, assistant: Assistant) -> ClaudeCheck:
    """Make one paid call for each of the assistant's agents."""
    if not assistant.claude:
        raise ApiError(409, "the orchestrator has no Claude: set ANTHROPIC_API_KEY or CHAJA_CLAUDE_PROVIDER")
    _require_budget(request, assistant)
    agents = await checkup.check(
        assistant, assistant.claude, request.app[PHRASINGS].with_model(assistant.config)
    )
    return ClaudeCheck(provider=assistant.claude.provider, agents=agents)


def _require_budget(request: web.Request, assistant: Assistant) -> None:
    """Quotations in Claude's place would try out something else than what was asked."""
    if assistant.claude and desk_for(request).ledger.is_spent(assistant.config):
        raise ApiError(409, f"today's budget of the assistant {assistant.config.name} is spent")
