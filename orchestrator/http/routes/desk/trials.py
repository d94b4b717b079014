"""Trying an assistant out. It costs what it costs, and leaves no other mark."""

from dataclasses import replace

from aiohttp import web
from pydantic import BaseModel

from orchestrator.claude.models import Provider
from orchestrator.desk import checkup
from orchestrator.errors import NoClaude
from orchestrator.http.bodies import Body
from orchestrator.http.ids import Id
from orchestrator.http.messages import MessageText, Profile, turn_input
from orchestrator.http.routing import Routes
from orchestrator.http.state import PHRASINGS, desk_for
from orchestrator.pipeline.assistant import Assistant
from orchestrator.pipeline.run import run
from orchestrator.reply import Reply

routes = Routes("review")


class TrialBody(Body):
    message: MessageText
    user_id: Id | None = None
    profile: Profile | None = None


class ClaudeCheck(BaseModel):
    provider: Provider
    agents: list[checkup.AgentCheck]


@routes.post("/v1/assistants/{name}/trials")
async def try_message(request: web.Request, assistant: Assistant, body: TrialBody) -> Reply:
    """Answer afresh: past the answer cache, the figures, the unanswered list and the webhook."""
    config = assistant.config
    if assistant.claude:
        # Quotations in Claude's place would try out something other than what was asked.
        desk_for(request).require_budget(config)
    uncached = config.model_copy(update={"cache": config.cache.model_copy(update={"answers": False})})
    return await run(replace(assistant, config=uncached), turn_input(config, body))


@routes.post("/v1/assistants/{name}/claude-check")
async def check_claude(request: web.Request, assistant: Assistant) -> ClaudeCheck:
    """Make one paid call for each of the assistant's agents."""
    if not assistant.claude:
        raise NoClaude
    desk_for(request).require_budget(assistant.config)
    agents = await checkup.check(
        assistant, assistant.claude, request.app[PHRASINGS].with_model(assistant.config)
    )
    return ClaudeCheck(provider=assistant.claude.provider, agents=agents)
