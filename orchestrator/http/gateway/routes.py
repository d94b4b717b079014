from aiohttp import web

from orchestrator.http.access import needs
from orchestrator.http.bodies import json_response, read_json
from orchestrator.http.gateway.bodies import BATCH_BODY_BYTES, SEARCH_BODY_BYTES, RankBody, SearchBody
from orchestrator.http.gateway.embeddings import EmbeddingsBody, to_reply
from orchestrator.http.state import retrieval_for
from service_kit.access import Access

routes = web.RouteTableDef()


@routes.post("/v1/search")
@needs(Access.READ)
async def search(request: web.Request) -> web.Response:
    body = await read_json(request, SearchBody, SEARCH_BODY_BYTES)
    return json_response(await retrieval_for(request).search(**vars(body)))


@routes.post("/v1/rank")
@needs(Access.READ)
async def rank(request: web.Request) -> web.Response:
    body = await read_json(request, RankBody, BATCH_BODY_BYTES)
    return json_response(await retrieval_for(request).rank(**vars(body)))


@routes.post("/v1/embeddings")
@needs(Access.READ)
async def embed(request: web.Request) -> web.Response:
    body = await read_json(request, EmbeddingsBody, BATCH_BODY_BYTES)
    return json_response(to_reply(body, await retrieval_for(request).embed(body.input, body.model)))


@routes.get("/v1/collections")
async def list_collections(request: web.Request) -> web.Response:
    return json_response({"collections": await retrieval_for(request).list_collections()})
