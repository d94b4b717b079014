import asyncio

import sqlalchemy as sa
from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

import chaja
from orchestrator.http.access import allows, needs
from orchestrator.http.bodies import json_response
from orchestrator.http.state import CHAT, retrieval_for
from service_kit.access import Access

routes = web.RouteTableDef()
routes.get("/metrics")(make_aiohttp_handler())

_CHECK_SECONDS = 2


@routes.get("/healthz")
@needs(Access.NONE)
async def health(_: web.Request) -> web.Response:
    return json_response({"alive": True})


@routes.get("/readyz")
@needs(Access.NONE)
async def readiness(request: web.Request) -> web.Response:
    chat, problems = request.app[CHAT], []
    missing: set[str] = set()
    try:
        existing = {each.name for each in await retrieval_for(request, _CHECK_SECONDS).list_collections()}
        missing = {assistant.config.collection for assistant in chat.assistants.values()} - existing
    except chaja.AccessDenied:
        problems.append("the embedding service refused the orchestrator's key")
    except chaja.ChajaError:
        problems.append("the embedding service is unavailable")
    try:
        async with asyncio.timeout(_CHECK_SECONDS):
            await chat.store.read(lambda connection: connection.scalar(sa.select(1)))
    except (sa.exc.SQLAlchemyError, TimeoutError):
        problems.append("the conversation store is unavailable")
    named = sorted(missing) if allows(request, Access.READ) else []
    body = {"ready": not problems, "problems": problems, "missing_collections": named}
    return json_response(body, 503 if problems else 200)
