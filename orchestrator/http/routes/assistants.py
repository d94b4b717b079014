"""Which assistants this server has."""

from aiohttp import web
from pydantic import BaseModel

from orchestrator.http.routing import Routes
from orchestrator.http.state import CHAT, HAS_CLAUDE
from service_kit.access import Access

routes = Routes("chat")


class Assistant(BaseModel):
    name: str
    collection: str
    takes_profile: bool
    actions: list[str]


class Assistants(BaseModel):
    assistants: list[Assistant]
    claude: bool


@routes.get("/v1/assistants", Access.READ)
async def list_assistants(request: web.Request) -> Assistants:
    """List the assistants."""
    configs = [assistant.config for assistant in request.app[CHAT].assistants.values()]
    assistants = [
        Assistant(
            name=config.name,
            collection=config.collection,
            takes_profile=config.takes_profile,
            actions=list(config.all_actions),
        )
        for config in configs
    ]
    return Assistants(assistants=assistants, claude=request.app[HAS_CLAUDE])
