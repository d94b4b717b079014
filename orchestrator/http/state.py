"""What handlers find in the application."""

from aiohttp import web

import chaja
from orchestrator.chat import Chat
from orchestrator.desk.desk import Desk
from orchestrator.desk.phrasings.writer import PhrasingWriter
from orchestrator.errors import ApiError
from orchestrator.pipeline.assistant import Assistant
from orchestrator.settings import Settings
from service_kit.logs import request_id

SETTINGS = web.AppKey("settings", Settings)
RETRIEVAL = web.AppKey("retrieval", chaja.AsyncClient)
CHAT = web.AppKey("chat", Chat)
# Set on a request that came past the cap on requests in flight: the error to raise unless it is urgent.
OVERLOAD = web.RequestKey("overload", ApiError)
HAS_CLAUDE = web.AppKey("has_claude", bool)
PHRASINGS = web.AppKey("phrasings", PhrasingWriter)


def retrieval_for(request: web.Request, timeout: float | None = None) -> chaja.AsyncClient:
    """The embedding service's client, passing this request's id on."""
    return request.app[RETRIEVAL].with_options(timeout=timeout, request_id=request_id.get())


def desk_for(request: web.Request) -> Desk:
    return request.app[CHAT].desk


def assistant_for(request: web.Request) -> Assistant:
    assistants = request.app[CHAT].assistants
    if assistant := assistants.get(request.match_info["name"]):
        return assistant
    raise ApiError(404, f"there is no such assistant; this server has: {', '.join(assistants) or 'none'}")
