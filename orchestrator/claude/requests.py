"""The layout of every request: fixed rules, then fixed documents, then history, then this turn's data."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from orchestrator.claude.models import known_model
from orchestrator.config.schema import AssistantConfig

Request = dict[str, Any]
Schema = dict[str, Any]

LANGUAGES = {"ko": "Korean", "en": "English"}

_CACHE_UP_TO_HERE = {"cache_control": {"type": "ephemeral"}}


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Prompt:
    """The part of an agent's request that never changes."""

    model: str
    rules: str
    schema: Schema | None = None


def as_json(data: object) -> str:
    """Users' and documents' text goes in as JSON strings, which it cannot break out of."""
    return json.dumps(data, ensure_ascii=False, default=str)


def string_schema(description: str) -> Schema:
    return {"type": "string", "description": description}


def boolean_schema(description: str) -> Schema:
    return {"type": "boolean", "description": description}


def object_schema(**properties: Schema) -> Schema:
    """Claude writes the properties in this order."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def choice_schema(meanings: Mapping[str, str]) -> Schema:
    description = "; ".join(f"{name}: {meaning}" for name, meaning in meanings.items())
    return {"type": "string", "enum": list(meanings), "description": description}


def build_request(
    config: AssistantConfig,
    prompt: Prompt,
    data: Mapping[str, object],
    history: Sequence[Message] = (),
    prefix: str = "",
) -> Request:
    marker = _CACHE_UP_TO_HERE if config.cache.prompt else {}
    blocks = [("user", _block(prefix) | marker)] if prefix else []
    blocks += [(message.role, _block(message.content)) for message in history]
    if history:
        blocks[-1][1].update(marker)
    blocks.append(("user", _block(as_json({key: value for key, value in data.items() if value}))))

    messages: list[dict[str, Any]] = []
    for role, block in blocks:
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"].append(block)
        else:
            messages.append({"role": role, "content": [block]})

    request = {
        "model": prompt.model,
        "max_tokens": config.models.max_tokens,
        "system": [_block(prompt.rules) | marker],
        "messages": messages,
    }
    output = _output_config(config, prompt)
    return request | {"output_config": output} if output else request


def cached_apart(request: Request) -> Request:
    """Another first line gives it its own prompt cache, so its usage confirms no guess at others' history."""
    return request | {"system": [_block("Channel: public."), *request["system"]]}


def request_text(request: Mapping[str, Any]) -> str:
    """Everything that Claude reads of a request."""
    blocks = [*request["system"], *(block for message in request["messages"] for block in message["content"])]
    schema = request.get("output_config", {}).get("format")
    return "".join(block["text"] for block in blocks) + (as_json(schema) if schema else "")


def _block(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _output_config(config: AssistantConfig, prompt: Prompt) -> dict[str, Any]:
    output: dict[str, Any] = {}
    known = known_model(prompt.model)
    chosen = config.models.effort if prompt.model == config.models.answer else None
    if known.takes_effort if known else chosen:
        output["effort"] = chosen or "low"
    if prompt.schema:
        output["format"] = {"type": "json_schema", "schema": prompt.schema}
    return output
