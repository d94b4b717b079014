"""Health, metrics and the API's description."""

import asyncio
from typing import Annotated

import sqlalchemy as sa
from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler
from pydantic import BaseModel

import chaja
from orchestrator.http.access import allows
from orchestrator.http.bodies import json_response
from orchestrator.http.openapi import describe_api
from orchestrator.http.routing import Content, Routes
from orchestrator.http.state import CHAT, retrieval_for
from service_kit.access import Access

routes = Routes("server")

_CHECK_SECONDS = 2
_metrics = make_aiohttp_handler()


class Liveness(BaseModel):
    alive: bool


class Readiness(BaseModel):
    ready: bool
    problems: list[str]
    missing_collections: list[str]


NotReady = Annotated[web.Response, Content(status=503, model=Readiness)]


@routes.get("/healthz", Access.NONE)
async def get_liveness(request: web.Request) -> Liveness:
    """Liveness."""
    return Liveness(alive=True)


@routes.get("/readyz", Access.NONE)
async def get_readiness(request: web.Request) -> Readiness | NotReady:
    """Readiness."""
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
    readiness = Readiness(ready=not problems, problems=problems, missing_collections=named)
    return json_response(readiness, 503) if problems else readiness


@routes.get("/metrics")
async def get_metrics(request: web.Request) -> Annotated[web.StreamResponse, Content("text/plain")]:
    """Prometheus metrics."""
    return await _metrics(request)


@routes.get("/openapi.json", Access.NONE)
async def get_open_api(request: web.Request) -> Annotated[web.Response, Content()]:
    """This description."""
    return json_response(describe_api(request.app))
