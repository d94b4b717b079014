"""One Claude call: its whole text, or a ClaudeFailure."""

import asyncio
import copy
import logging
from collections.abc import Callable, Mapping
from typing import Any

import anthropic

from orchestrator import metrics
from orchestrator.claude import failures, prompted_schema, providers
from orchestrator.claude.models import CACHE_WRITE_FACTOR, Provider, id_at, price_of
from orchestrator.claude.requests import request_text
from orchestrator.config.schema import Price
from orchestrator.errors import ClaudeFailure
from orchestrator.reply import Usage
from orchestrator.text import estimate_tokens

log = logging.getLogger(__name__)

Response = anthropic.AsyncAPIResponse[Any]

_TOKEN_KINDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
# The SDK's own retries obey any retry-after. A waiting user is better served by the quoted sections.
_RETRY_WAITS = (0.25, 0.75)
_LONGEST_WAIT = 2.0


class Claude:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self._sdk = providers.connect(provider)
        self._models_without_schemas: set[str] = set()
        # The SDK's response objects cost a quarter of a turn's CPU time, so the JSON is read as it is.
        self._messages = self._sdk.messages.with_raw_response
        self._charge: Callable[[float], None] = lambda _: None

    def metered(self, charge: Callable[[float], None]) -> "Claude":
        """The same connections, with the cost of every call, also an abandoned one, passed to `charge`."""
        metered = copy.copy(self)
        metered._charge = charge
        return metered

    async def close(self) -> None:
        await self._sdk.close()

    async def complete(
        self,
        request: Mapping[str, Any],
        *,
        deadline: float,
        slots: asyncio.Semaphore,
        usage: Usage,
        prices: Mapping[str, Price],
        on_text: Callable[[str], None] | None = None,
    ) -> str:
        """Adds the call to `usage`. With `on_text` it streams, and passes on all the text so far."""
        model, tokens = request["model"], dict.fromkeys(_TOKEN_KINDS, 0)
        streamed = ""

        def pass_on(text: str) -> None:
            nonlocal streamed
            streamed = text
            if on_text:
                on_text(text)

        try:
            with metrics.CLAUDE_CALLS_IN_FLIGHT.track_inprogress():
                async with asyncio.timeout_at(deadline), slots:
                    usage.claude_calls += 1
                    try:
                        text, stop = await self._exchange(request, tokens, pass_on if on_text else None)
                    except asyncio.CancelledError:
                        self._charge(_unreported_cost(request, tokens, streamed, prices))
                        raise
            if stop != "end_turn":
                raise ClaudeFailure(stop or "broken_stream")
            if not text.strip():
                raise ClaudeFailure("empty")
        except Exception as error:
            raise failures.reported(error, request, self.provider) from None
        finally:
            self._charge(_account(usage, model, tokens, prices))
        metrics.CLAUDE_CALLS.labels(model, "ok").inc()
        return text

    async def _exchange(
        self, request: Mapping[str, Any], tokens: dict[str, int], on_text: Callable[[str], None] | None
    ) -> tuple[str, str | None]:
        model, has_schema = request["model"], prompted_schema.has_schema(request)
        if not (has_schema and model in self._models_without_schemas):
            try:
                return await _read(await self._send(request, stream=bool(on_text)), tokens, on_text)
            except anthropic.BadRequestError as error:
                if not (has_schema and prompted_schema.is_refusal_of_schemas(error)):
                    raise
            log.warning(
                "no structured outputs here, so the schema goes in the prompt", extra={"model": model}
            )
            self._models_without_schemas.add(model)
        response = await self._send(prompted_schema.in_prompt(request), stream=bool(on_text))
        on_json = (lambda text: on_text(prompted_schema.json_so_far(text))) if on_text else None
        text, stop = await _read(response, tokens, on_json)
        return prompted_schema.json_so_far(text), stop

    async def _send(self, request: Mapping[str, Any], *, stream: bool) -> Response:
        request = {**request, "model": id_at(self.provider, request["model"])}
        for usual_wait in _RETRY_WAITS:
            try:
                return await self._messages.create(**request, stream=stream)
            except (anthropic.APIStatusError, anthropic.APIConnectionError) as error:
                wait = _retry_wait(error, usual_wait)
                if wait is None:
                    raise
            await asyncio.sleep(wait)
        return await self._messages.create(**request, stream=stream)


def _retry_wait(error: anthropic.APIError, usual: float) -> float | None:
    if not isinstance(error, anthropic.APIStatusError):
        return usual
    headers = error.response.headers
    passing = error.status_code in (408, 409, 429) or error.status_code >= 500
    if not passing or failures.kind_of(error) == "spend_limit" or headers.get("x-should-retry") == "false":
        return None
    try:
        wait = float(headers.get("retry-after", usual))
    except ValueError:
        return None
    return wait if wait <= _LONGEST_WAIT else None


async def _read(
    response: Response, tokens: dict[str, int], on_text: Callable[[str], None] | None
) -> tuple[str, str | None]:
    if on_text:
        return await _read_stream(response, tokens, on_text)
    message: Any = await response.json()
    _count(message["usage"], tokens)
    text = "".join(block["text"] for block in message["content"] if block["type"] == "text")
    return text, message["stop_reason"]


async def _read_stream(
    response: Response, tokens: dict[str, int], on_text: Callable[[str], None]
) -> tuple[str, str | None]:
    text, stop = "", None
    async with await response.parse(to=anthropic.AsyncStream[object]) as events:
        async for event in events:
            match event:
                case {"type": "message_start", "message": {"usage": usage}}:
                    _count(usage, tokens)
                case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": piece}}:
                    text += piece
                    on_text(text)
                case {"type": "message_delta", "delta": delta, "usage": usage}:
                    _count(usage, tokens)
                    stop = delta.get("stop_reason") or stop
    return text, stop


def _count(reported: Mapping[str, int | None], tokens: dict[str, int]) -> None:
    for kind in _TOKEN_KINDS:
        tokens[kind] = int(reported.get(kind) or tokens[kind])


def _unreported_cost(
    request: Mapping[str, Any], tokens: dict[str, int], streamed: str, prices: Mapping[str, Price]
) -> float:
    """An estimate for a call that was cut short. It may be billed, but its last counts never come."""
    price = price_of(request["model"], prices)
    if price is None:
        return 0
    read = 0 if any(tokens.values()) else estimate_tokens(request_text(request))
    return (read * price.input + estimate_tokens(streamed) * price.output) / 1e6


def _account(usage: Usage, model: str, tokens: dict[str, int], prices: Mapping[str, Price]) -> float:
    """Returns the cost, which is 0 if the model's price is unknown."""
    for kind, count in tokens.items():
        setattr(usage, kind, getattr(usage, kind) + count)
        metrics.CLAUDE_TOKENS.labels(model, kind.removesuffix("_tokens")).inc(count)
    price = price_of(model, prices)
    if price is None:
        usage.cost_usd = None
        return 0
    rates = (price.input, price.output, price.cache_read, price.input * CACHE_WRITE_FACTOR)
    cost = sum(tokens[kind] * rate for kind, rate in zip(_TOKEN_KINDS, rates, strict=True)) / 1e6
    metrics.CLAUDE_COST.labels(model).inc(cost)
    if usage.cost_usd is not None:
        usage.cost_usd = round(usage.cost_usd + cost, 9)
    return cost
