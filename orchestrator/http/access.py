"""Who may call which route."""

from aiohttp import web
from aiohttp.typedefs import Handler

from orchestrator.errors import ApiError
from orchestrator.http.routing import ROUTES
from orchestrator.http.state import SETTINGS
from service_kit.access import Access, access_of
from service_kit.settings import is_loopback


def needed_for(request: web.Request) -> Access:
    # A caller with no key does not learn which paths exist.
    if request.match_info.http_exception:
        return Access.READ
    return request.app[ROUTES][request.match_info.handler].access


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
    """Stops cross-site requests and DNS rebinding, by which any web page could reach an open local server."""
    host = request.headers.get("Host", "").lower()
    name, _, port = host.rpartition(":")
    if not is_loopback(name if port.isdecimal() else host):
        raise ApiError(403, "without an API key, the Host header must be localhost or a loopback address")
    if request.headers.get("Origin", "").lower() not in ("", f"{request.scheme}://{host}"):
        raise ApiError(403, "without an API key, requests from another Origin are refused")
