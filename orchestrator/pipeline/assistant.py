"""An assistant at run time: its checked file, and what its turns use."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import chaja
from orchestrator.claude.models import known_model
from orchestrator.config.loading import load_config
from orchestrator.config.schema import AssistantConfig
from orchestrator.pipeline.agents import persona
from orchestrator.pipeline.agents.specialist_prompt import specialist_prompt
from orchestrator.pipeline.cache import AnswerCache
from orchestrator.pipeline.evidence.records import RecordReader
from orchestrator.pipeline.evidence.retriever import Collection
from orchestrator.pipeline.safety.alerts import Safety
from orchestrator.text import estimate_tokens
from service_kit.errors import StartupError

if TYPE_CHECKING:
    from orchestrator.claude.client import Claude

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Assistant:
    config: AssistantConfig
    collection: Collection
    claude: "Claude | None"
    claude_slots: asyncio.Semaphore
    safety: Safety
    records: RecordReader | None
    answers: AnswerCache = field(default_factory=AnswerCache)


def load_assistants(
    paths: Sequence[Path], retrieval: chaja.AsyncClient, claude: "Claude | None", max_claude_calls: int
) -> dict[str, Assistant]:
    assistants: dict[str, Assistant] = {}
    slots = asyncio.Semaphore(max_claude_calls)
    for path in paths:
        config = load_config(path)
        if config.name in assistants:
            raise StartupError(f"{path}: another file already names an assistant {config.name!r}")
        try:
            safety = Safety(config)
            records = RecordReader(config.records) if config.records else None
        except (ValueError, OSError) as error:
            raise StartupError(f"{path}: {error}") from None
        if claude:
            _report_short_prefix(config)
        assistants[config.name] = Assistant(config, Collection(retrieval), claude, slots, safety, records)
    return assistants


def _report_short_prefix(config: AssistantConfig) -> None:
    """Claude caches nothing below a model's minimum, and does not say so."""
    model = known_model(config.models.answer)
    agents = [
        specialist_prompt(config),
        *([persona.prompt(config, config.persona)] if config.persona else []),
    ]
    tokens = min(estimate_tokens(prompt.rules) for prompt in agents)
    if config.cache.prompt and model and tokens < model.cache_minimum:
        log.warning(
            f"the rules of {config.name} (about {tokens} tokens) are too short to be cached by themselves: "
            f"{config.models.answer} caches a prefix from {model.cache_minimum} tokens"
        )
