"""Bedrock refuses structured outputs for some models. Those are asked for the same JSON in the prompt.

Nothing then enforces the schema, but every reply is parsed against it and a misfit is a failed call.
"""

import json
from collections.abc import Mapping
from typing import Any

import anthropic

from orchestrator.claude.failures import explanation_in


def has_schema(request: Mapping[str, Any]) -> bool:
    return "format" in request.get("output_config", {})


def is_refusal_of_schemas(error: anthropic.BadRequestError) -> bool:
    # Bedrock gives it no code of its own.
    return "output_config.format: Extra inputs" in explanation_in(error)


def in_prompt(request: Mapping[str, Any]) -> dict[str, Any]:
    moved, output = dict(request), dict(request["output_config"])
    schema = json.dumps(output.pop("format")["schema"], ensure_ascii=False)
    rule = f"Reply with one JSON object and nothing else. Follow this schema, in its order: {schema}"
    # In front, so that it is part of the cached prefix.
    moved["system"] = [{"type": "text", "text": rule}, *request["system"]]
    del moved["output_config"]
    return moved | {"output_config": output} if output else moved


def json_so_far(text: str) -> str:
    """Without the code fence that a model may put around it."""
    _, brace, rest = text.partition("{")
    return (brace + rest).rstrip("` \n")
