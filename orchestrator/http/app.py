"""The aiohttp application."""

import pkgutil
from importlib import import_module

from aiohttp import web

import chaja
from orchestrator.chat import Chat
from orchestrator.http import routes, state
from orchestrator.http.access import check_access
from orchestrator.http.middleware import add_common_headers, observe, shed_load
from orchestrator.http.routing import Route, serve_routes
from orchestrator.settings import Settings


def create_app(
    settings: Settings, retrieval: chaja.AsyncClient, chat: Chat, *, has_claude: bool
) -> web.Application:
    app = web.Application(middlewares=[observe, check_access, shed_load(settings.max_requests)])
    app[state.SETTINGS] = settings
    app[state.RETRIEVAL] = retrieval
    app[state.CHAT] = chat
    app[state.HAS_CLAUDE] = has_claude
    app.on_response_prepare.append(add_common_headers)
    serve_routes(app, _find_routes())
    return app


def _find_routes() -> list[Route]:
    modules = pkgutil.walk_packages(routes.__path__, f"{routes.__name__}.")
    return [route for module in modules for route in getattr(import_module(module.name), "routes", ())]
