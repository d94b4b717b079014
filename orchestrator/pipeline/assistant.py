"""An assistant at run time: its checked file, and what its turns use."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import chaja
from orchestrator.claude import prompts
from orchestrator.claude.models import KNOWN
from orchestrator.config.loading import load_config
from orchestrator.config.schema import Alerts, AssistantConfig
from orchestrator.pipeline.cache import AnswerCache
from orchestrator.pipeline.evidence import WholeCollection
from orchestrator.pipeline.records import RecordReader
from orchestrator.text import estimate_tokens
from orchestrator.triggers.matcher import Triggers
from service_kit.errors import StartupError

if TYPE_CHECKING:
    from orchestrator.claude.client import Claude

log = logging.getLogger(__name__)

# A reranked search costs twenty plain ones, so a crowd gets the plain order and not a queue.
_RERANKS_IN_FLIGHT = 4


@dataclass(frozen=True, slots=True)
class Assistant:
    config: AssistantConfig
    retrieval: chaja.AsyncClient
    claude: "Claude | None"
    claude_slots: asyncio.Semaphore
    triggers: Triggers | None
    records: RecordReader | None
    rerank_slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_RERANKS_IN_FLIGHT))
    answers: AnswerCache = field(default_factory=AnswerCache)
    whole_collection: WholeCollection = field(default_factory=WholeCollection)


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
            triggers = _load_triggers(config.triggers) if config.triggers else None
            records = RecordReader(config.records) if config.records else None
        except (ValueError, OSError) as error:
            raise StartupError(f"{path}: {error}") from None
        if claude:
            _report_short_prefix(config)
        assistants[config.name] = Assistant(config, retrieval, claude, slots, triggers, records)
    return assistants


def _load_triggers(alerts: Alerts) -> Triggers:
    triggers = Triggers.load(alerts.rules)
    if unknown := (alerts.emergency.details | alerts.crisis.details).keys() - triggers.names:
        raise ValueError(f"triggers: there are details for {min(unknown)!r}, but no rule has that name")
    return triggers


def _report_short_prefix(config: AssistantConfig) -> None:
    """Claude caches nothing below a model's minimum, and does not say so."""
    model = KNOWN.get(config.models.answer)
    agents = [
        prompts.specialist(config),
        *([prompts.persona(config, config.persona)] if config.persona else []),
    ]
    tokens = min(estimate_tokens(prompt.rules) for prompt in agents)
    if config.cache.prompt and model and tokens < model.cache_minimum:
        log.warning(
            f"the rules of {config.name} (about {tokens} tokens) are too short to be cached by themselves: "
            f"{config.models.answer} caches a prefix from {model.cache_minimum} tokens"
        )
