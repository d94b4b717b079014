"""The files hold no data, so they need no key. The page asks for one when the API refuses it."""

from pathlib import Path

from aiohttp import web

from orchestrator.http.access import needs
from service_kit.access import Access

routes = web.RouteTableDef()

# The system's own table of types can be wrong, and browsers refuse a module of the wrong type.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {
    path.name: (path.read_bytes(), _TYPES[path.suffix])
    for path in (Path(__file__).parent / "static").iterdir()
    if path.suffix in _TYPES
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # The browser then refuses to parse any string as markup, whatever a script tries.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {"Content-Security-Policy": "; ".join(_POLICY), "Referrer-Policy": "no-referrer"}


@routes.get("/")
@routes.get("/console/{file}")
@needs(Access.NONE)
async def console(request: web.Request) -> web.Response:
    name = request.match_info.get("file", "index.html")
    if name not in _FILES:
        raise web.HTTPNotFound
    body, content_type = _FILES[name]
    return web.Response(body=body, content_type=content_type, charset="utf-8", headers=_HEADERS)
