"""Who may call which route."""

from collections.abc import Callable
from typing import TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from orchestrator.errors import ApiError
from orchestrator.http.state import SETTINGS
from service_kit.access import Access, access_of
from service_kit.settings import is_loopback

H = TypeVar("H", bound=Handler)


def needs(access: Access) -> Callable[[H], H]:
    """Lowers what a route needs from the backend key. Put it below the route's decorator."""

    def mark(handler: H) -> H:
        vars(handler)["needs"] = access
        return handler

    return mark


def needed_for(request: web.Request) -> Access:
    if request.match_info.http_exception:
        return Access.READ
    return getattr(request.match_info.handler, "needs", Access.FULL)


def allows(request: web.Request, needed: Access) -> bool:
    return access_of(request.headers.get("Authorization", ""), request.app[SETTINGS]) >= needed


def require(request: web.Request, needed: Access, purpose: str = "this call") -> None:
    if allows(request, needed):
        return
    if not allows(request, Access.READ):
        raise ApiError(401, "the API key is missing or wrong: send Authorization: Bearer KEY")
    raise ApiError(403, f"{purpose} needs the backend key")


@web.middleware
async def check_access(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.app[SETTINGS].api_key is None:
        _refuse_other_sites(request)
    require(request, needed_for(request))
    return await handler(request)


def _refuse_other_sites(request: web.Request) -> None:
    """Any web page can make a browser call loopback, or point its own name at it."""
    host = request.headers.get("Host", "").lower()
    name, _, port = host.rpartition(":")
    if not is_loopback(name if port.isdecimal() else host):
        raise ApiError(403, "without an API key, the Host header must be localhost or a loopback address")
    if request.headers.get("Origin", "").lower() not in ("", f"{request.scheme}://{host}"):
        raise ApiError(403, "without an API key, requests from another Origin are refused")
