"""The page on which a support lead runs the bot. Its files hold no data, so they need no key."""

from pathlib import Path
from typing import Annotated

from aiohttp import web

from orchestrator.http.routing import Content, Routes
from service_kit.access import Access

routes = Routes("server")

# Not `mimetypes`: the system's table can be wrong, and browsers refuse a script of the wrong type.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_ROOT = Path(__file__).parents[1] / "console"
_FILES = {
    path.relative_to(_ROOT).as_posix(): (path.read_bytes(), _TYPES[path.suffix])
    for path in _ROOT.rglob("*")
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


@routes.get("/", Access.NONE)
async def get_console(request: web.Request) -> Annotated[web.Response, Content("text/html")]:
    """The console."""
    return await get_console_file(request, "index.html")


@routes.get("/console/{file}", Access.NONE)
async def get_console_file(request: web.Request, file: str) -> Annotated[web.Response, Content("*/*")]:
    """A file of the console."""
    if file not in _FILES:
        raise web.HTTPNotFound
    body, content_type = _FILES[file]
    return web.Response(body=body, content_type=content_type, charset="utf-8", headers=_HEADERS)


@routes.get("/console/{folder}/{part}", Access.NONE)
async def get_console_part(
    request: web.Request, folder: str, part: str
) -> Annotated[web.Response, Content("*/*")]:
    """A file in one of the console's folders."""
    return await get_console_file(request, f"{folder}/{part}")
