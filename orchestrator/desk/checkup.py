"""One real call for each agent of an assistant, with its own rules, schema and model."""

import asyncio
import time
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from orchestrator.claude.models import id_at
from orchestrator.claude.requests import Request, build_request
from orchestrator.config.schema import AssistantConfig, Validator
from orchestrator.conversations import summaries
from orchestrator.desk.phrasings import prompt as phrasings
from orchestrator.errors import ClaudeFailure
from orchestrator.pipeline import run
from orchestrator.pipeline.agents import persona
from orchestrator.pipeline.assistant import Assistant
from orchestrator.pipeline.checks import validator
from orchestrator.pipeline.safety import judge
from orchestrator.pipeline.turn import TurnInput
from orchestrator.reply import Usage

if TYPE_CHECKING:
    from orchestrator.claude.client import Claude

_SECONDS = 60
_GREETINGS = {"ko": "안녕하세요, 무엇을 물어볼 수 있나요?", "en": "Hello, what can I ask you about?"}
_ITEMS = {"ko": "가정용 제습기 팝니다", "en": "Dehumidifier for sale"}
_JSON_OBJECT = TypeAdapter(dict[str, Any])


class AgentCheck(BaseModel, use_attribute_docstrings=True):
    agent: str
    model: str
    """The id that the provider was sent."""
    failure: str | None
    """Null if it worked."""
    seconds: float
    usage: Usage


async def check(assistant: Assistant, claude: "Claude", for_phrasings: AssistantConfig) -> list[AgentCheck]:
    requests = await _requests(assistant, for_phrasings)
    return await asyncio.gather(*(_call(assistant, claude, *each) for each in requests.items()))


async def _requests(assistant: Assistant, for_phrasings: AssistantConfig) -> dict[str, Request]:
    config = assistant.config
    greeting = _GREETINGS[config.language]
    _, specialist = await run.preview(assistant, TurnInput(greeting))
    requests = {"specialist": specialist}
    if config.check_answers or config.validator:
        data = {"message": greeting, "agent": config.specialist.name, "reply": config.texts.not_found}
        prompt = validator.prompt(config, config.validator or Validator())
        requests["validator"] = build_request(config, prompt, data)
    if config.persona:
        prompt = persona.prompt(config, config.persona)
        requests["persona"] = build_request(config, prompt, {"message": greeting})
    if assistant.safety.has_judge:
        requests["judge"] = judge.request_for(config, assistant.safety.settings, TurnInput(greeting))
    requests["summary"] = build_request(config, summaries.prompt(config), {"messages": [{"user": greeting}]})
    requests["phrasings"] = phrasings.request_for(for_phrasings, _ITEMS[config.language], "")
    return requests


async def _call(assistant: Assistant, claude: "Claude", agent: str, request: Request) -> AgentCheck:
    usage, failure, start = Usage(), None, time.perf_counter()
    try:
        reply = await claude.complete(
            request,
            deadline=asyncio.get_running_loop().time() + _SECONDS,
            slots=assistant.claude_slots,
            usage=usage,
            prices=assistant.config.models.prices,
            # Streaming has its own permission on Bedrock, and its own ways to fail behind a proxy.
            on_text=(lambda _: None) if agent == "specialist" else None,
        )
        _check_fields(request, reply)
    except ClaudeFailure as error:
        failure = str(error)
    return AgentCheck(
        agent=agent,
        model=id_at(claude.provider, request["model"]),
        failure=failure,
        seconds=round(time.perf_counter() - start, 2),
        usage=usage,
    )


def _check_fields(request: Request, reply: str) -> None:
    if not (output := request.get("output_config", {}).get("format")):
        return
    try:
        fields = _JSON_OBJECT.validate_json(reply)
    except ValidationError:
        raise ClaudeFailure("off_schema", "the reply is not a JSON object") from None
    if not fields.keys() & output["schema"]["properties"].keys():
        raise ClaudeFailure("off_schema", "the reply has none of the fields that were asked for")
