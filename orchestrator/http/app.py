"""The aiohttp application.

To add a route: put it in a module's `web.RouteTableDef`, and add that table below. It needs the backend key
unless `@needs(...)` says otherwise. Read its body with `read_json`. To fail, raise `ApiError` or let a
`ChajaError` pass.
"""

from aiohttp import web

import chaja
from orchestrator.chat import Chat
from orchestrator.http import state
from orchestrator.http.access import check_access
from orchestrator.http.console.routes import routes as console_routes
from orchestrator.http.gateway.routes import routes as gateway_routes
from orchestrator.http.middleware import add_common_headers, observe, shed_load
from orchestrator.http.openapi.routes import routes as openapi_routes
from orchestrator.http.routes import chat as chat_routes
from orchestrator.http.routes import data as data_routes
from orchestrator.http.routes import health as health_routes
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
    app.add_routes(health_routes.routes)
    app.add_routes(chat_routes.routes)
    app.add_routes(data_routes.routes)
    app.add_routes(gateway_routes)
    app.add_routes(console_routes)
    app.add_routes(openapi_routes)
    return app
