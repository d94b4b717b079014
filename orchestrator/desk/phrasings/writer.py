"""Claims documents from the embedding service, has Claude write their phrasings, and hands them back."""

import asyncio
import logging
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cachetools import TTLCache

import chaja
from orchestrator.config.schema import AssistantConfig
from orchestrator.desk.desk import Desk
from orchestrator.desk.ledger import require_prices
from orchestrator.desk.phrasings import prompt
from orchestrator.errors import ApiError, ClaudeFailure, NoClaude
from orchestrator.pipeline.assistant import Assistant
from orchestrator.reply import Usage

if TYPE_CHECKING:
    from orchestrator.claude.client import Claude

log = logging.getLogger(__name__)

# Apart from the replies' slots, so that phrasings never make a user wait.
CALLS_IN_FLIGHT = 32
_CALL_SECONDS = 60
# Outlasts the calls and the write after them, so that no other replica pays for the same document.
_LEASE_SECONDS = 120
# Failures that a document itself may cause, and that are or may be billed. Any other is an outage.
_DOCUMENT_FAILURES = {
    "refusal",
    "max_tokens",
    "schema_enforcement_failed",
    "off_schema",
    "empty",
    "malformed",
    "timeout",
}
_DEFAULTS = AssistantConfig(name="phrasings", collection="phrasings")
_TRIES = 3
_REMEMBERED_DOCUMENTS = 100_000
# So that an outage which looks like bad replies does not end a document's chances.
_REMEMBERED_SECONDS = 86_400


@dataclass(slots=True)
class Batch:
    claimed: int = 0
    written: int = 0
    # Not sent to Claude, because its last replies for them were unusable.
    skipped: int = 0
    # Why each of the others got no phrasings.
    failures: list[str] = field(default_factory=list)
    # Documents of the collection that still have none.
    remaining: int = 0
    usage: Usage = field(default_factory=Usage)


class PhrasingWriter:
    def __init__(
        self, desk: Desk, retrieval: chaja.AsyncClient, claude: "Claude | None", model: str | None
    ) -> None:
        self.retrieval = retrieval
        self._desk, self._claude, self._model = desk, claude, model
        for assistant in desk.assistants.values() if claude else ():
            require_prices(self.with_model(assistant.config))
        self._slots = asyncio.Semaphore(CALLS_IN_FLIGHT)
        self._successes = 0
        # By collection and version: failed tries, and the number of successes before the first.
        self._failed: TTLCache[tuple[str, str], tuple[int, int]] = TTLCache(
            _REMEMBERED_DOCUMENTS, _REMEMBERED_SECONDS
        )

    def config_for(self, collection: str | None) -> AssistantConfig:
        """That of the collection's first assistant, whose model and budget apply, or else the defaults."""
        assistant = self._assistant_of(collection)
        return self.with_model(assistant.config if assistant else _DEFAULTS)

    def with_model(self, config: AssistantConfig) -> AssistantConfig:
        models = config.models.model_copy(update={"small": self._model or config.models.small})
        return config.model_copy(update={"models": models})

    def claude_for(self, collection: str | None) -> "Claude":
        """Metered if the collection is an assistant's. Raises ApiError if it may not be called."""
        assistant = self._assistant_of(collection)
        if assistant:
            self._desk.require_budget(assistant.config)
        if claude := assistant.claude if assistant else self._claude:
            return claude
        raise NoClaude

    async def write_one(self, collection: str | None, title: str, text: str, usage: Usage) -> list[str]:
        """Stores nothing. Raises ClaudeFailure if no usable reply comes."""
        config = self.config_for(collection)
        reply = await self.claude_for(collection).complete(
            prompt.request_for(config, title, text),
            deadline=asyncio.get_running_loop().time() + _CALL_SECONDS,
            slots=self._slots,
            usage=usage,
            prices=config.models.prices,
        )
        phrasings = prompt.read(reply)
        self._successes += 1
        return phrasings

    async def write_batch(self, collection: str, size: int) -> Batch:
        self.claude_for(collection)  # Nothing is claimed that cannot be written.
        waiting = await self.retrieval.claim_unphrased(collection, size, lease_seconds=_LEASE_SECONDS)
        batch = Batch(claimed=len(waiting.claims), remaining=waiting.documents)
        results = await asyncio.gather(*(self._try(collection, claim, batch) for claim in waiting.claims))
        done = [pair for pair in zip(waiting.claims, results, strict=True) if pair[1] is not None]
        if done:
            stored = await self._store(collection, [(claim, phrasings or []) for claim, phrasings in done])
            batch.written = min(stored, sum(bool(phrasings) for _, phrasings in done))
            batch.remaining -= stored
        return batch

    def _assistant_of(self, collection: str | None) -> Assistant | None:
        assistants = self._desk.assistants.values()
        return next((each for each in assistants if each.config.collection == collection), None)

    async def _store(self, collection: str, done: list[tuple[chaja.Claim, list[str]]]) -> int:
        """They are paid for, so a busy or restarting service is waited for."""
        for seconds in (1, 4, 16):
            try:
                return await self.retrieval.write_phrasings(collection, done)
            except (chaja.Unavailable, chaja.ResourceExhausted):
                await asyncio.sleep(seconds)
        return await self.retrieval.write_phrasings(collection, done)

    async def _try(self, collection: str, claim: chaja.Claim, batch: Batch) -> list[str] | None:
        """None leaves the document waiting. An empty list gives it up until its text changes."""
        key, document = (collection, claim.version), claim.document
        tries, successes_before = self._failed.get(key, (0, self._successes))
        if tries >= _TRIES and self._successes == successes_before:
            # Claude has written nothing since, so the fault may not be the document's.
            batch.skipped += 1
            return None
        try:
            return await self.write_one(collection, document.title, document.text, batch.usage)
        except ApiError as error:
            batch.failures.append(str(error))
        except ClaudeFailure as failure:
            batch.failures.append(str(failure))
            if failure.kind in _DOCUMENT_FAILURES:
                self._failed[key] = tries + 1, successes_before
                if failure.kind == "refusal" or (tries + 1 >= _TRIES and self._successes > successes_before):
                    details = {"collection": collection, "document": document.id, "outcome": failure.kind}
                    log.warning("a document is left without written phrasings", extra=details)
                    return []
        return None
