"""Which assistants this server has."""

from aiohttp import web
from pydantic import BaseModel

from orchestrator.config.schema import AssistantConfig
from orchestrator.http.routing import Routes
from orchestrator.http.state import CHAT, HAS_CLAUDE
from service_kit.access import Access

routes = Routes("chat")


class ProfileFilter(BaseModel):
    field: str
    # Those that the assistant's file names, the shared ones first.
    values: list[str]


class Assistant(BaseModel):
    name: str
    collection: str
    takes_profile: bool
    profile_filter: ProfileFilter | None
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
            profile_filter=_profile_filter(config),
            actions=list(config.all_actions),
        )
        for config in configs
    ]
    return Assistants(assistants=assistants, claude=request.app[HAS_CLAUDE])


def _profile_filter(config: AssistantConfig) -> ProfileFilter | None:
    if narrowing := config.retrieval.profile_filter:
        return ProfileFilter(field=narrowing.field, values=[*narrowing.shared, *narrowing.aliases])
    return None
