"""What surrounds every request: its id, errors, metrics and the cap on requests in flight."""

import asyncio
import logging
import time

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from orchestrator import metrics
from orchestrator.errors import ApiError, RateLimited
from orchestrator.http.access import needed_for
from orchestrator.http.bodies import json_response
from orchestrator.http.failures import describe
from orchestrator.http.routing import ROUTES
from orchestrator.http.state import OVERLOAD
from service_kit import logs
from service_kit.access import Access

log = logging.getLogger(__name__)

_CLIENT_LEFT = 499  # nginx's status for it. It is counted, never sent.
_URGENT_RESERVE = 32
_STATUS_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


@web.middleware
async def observe(request: web.Request, handler: Handler) -> web.StreamResponse:
    logs.begin_request(request.headers.get("X-Request-Id", ""))
    start, status = time.perf_counter(), 500
    try:
        response = await handler(request)
        status = response.status
    except asyncio.CancelledError:
        status = _CLIENT_LEFT
        raise
    except web.HTTPRedirection as redirection:
        status = redirection.status
        raise
    except Exception as error:
        status, body = describe(error)
        response = json_response(body, status)
        response.headers.update(_STATUS_HEADERS.get(status, {}))
        if isinstance(error, web.HTTPMethodNotAllowed):
            response.headers["Allow"] = error.headers["Allow"]
        if isinstance(error, RateLimited):
            response.headers["Retry-After"] = str(error.seconds)
    finally:
        # The route's pattern, since the path itself holds users' ids.
        resource = request.match_info.route.resource
        route, seconds = resource.canonical if resource else "unknown", time.perf_counter() - start
        metrics.REQUESTS.labels(route, status).inc()
        metrics.REQUEST_SECONDS.labels(route).observe(seconds)
        log.debug("request", extra={"route": route, "status": status, "ms": round(seconds * 1000, 1)})
    return response


async def add_common_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers["X-Request-Id"] = logs.request_id.get()
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers.setdefault("Cache-Control", "no-store")


def shed_load(limit: int) -> Middleware:
    slots, reserve = asyncio.Semaphore(limit), asyncio.Semaphore(_URGENT_RESERVE)

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Health checks and metrics matter most under load.
        if needed_for(request) == Access.NONE or request.path == "/metrics":
            return await handler(request)
        if slots.locked():
            request[OVERLOAD] = ApiError(429, f"{limit} requests are already in flight: try again shortly")
            route = request.app[ROUTES].get(request.match_info.handler)
            if reserve.locked() or not (route and route.may_be_urgent):
                raise request[OVERLOAD]
            async with reserve:
                return await handler(request)
        async with slots:
            with metrics.REQUESTS_IN_FLIGHT.track_inprogress():
                return await handler(request)

    return middleware
