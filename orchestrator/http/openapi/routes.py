from functools import cache

from aiohttp import web

from orchestrator.http.access import needs
from orchestrator.http.bodies import json_response
from orchestrator.http.openapi.document import Json, describe_api
from service_kit.access import Access

routes = web.RouteTableDef()


@routes.get("/openapi.json")
@needs(Access.NONE)
async def openapi(request: web.Request) -> web.Response:
    return json_response(_description(request.app))


@cache
def _description(app: web.Application) -> Json:
    return describe_api(app.router)
