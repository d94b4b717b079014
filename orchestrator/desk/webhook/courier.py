"""Delivers one assistant's events, signed as https://www.standardwebhooks.com specifies."""

import asyncio
import base64
import hmac
import logging
import os
import time
from contextlib import suppress

import aiohttp
import sqlalchemy as sa
from pydantic import HttpUrl

from orchestrator import metrics
from orchestrator.config.desk import Webhook
from orchestrator.conversations.store import Store
from orchestrator.desk.webhook import outbox
from service_kit.errors import StartupError

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_AT_ONCE = 16
_ATTEMPT_SECONDS = 15
# Longer than an attempt and the write that ends it, so only a replica that died loses its claim.
_LEASE_SECONDS = 40
_LEAST_SECRET_BYTES = 24


class Courier:
    def __init__(self, assistant: str, webhook: Webhook, store: Store) -> None:
        self._assistant, self._store = assistant, store
        self._url = _url(webhook)
        self._secrets = _secrets(webhook.secret_variable)

    async def run(self) -> None:
        timeout = aiohttp.ClientTimeout(total=_ATTEMPT_SECONDS)
        async with aiohttp.ClientSession(timeout=timeout, cookie_jar=aiohttp.DummyCookieJar()) as session:
            while True:
                events = []
                with suppress(sa.exc.SQLAlchemyError):
                    events = await self._store.write(outbox.claim, self._assistant, _AT_ONCE, _LEASE_SECONDS)
                await asyncio.gather(*(self._deliver(session, event) for event in events))
                if not events:
                    await asyncio.sleep(_POLL_SECONDS)

    async def _deliver(self, session: aiohttp.ClientSession, event: outbox.Event) -> None:
        # What is recorded if the server stops meanwhile, so that the next start need not wait out the lease.
        error: str | None = "the server stopped"
        try:
            error = await self._post(session, event)
        finally:
            with suppress(sa.exc.SQLAlchemyError):
                await asyncio.shield(self._store.write(outbox.finish, event, error))
        metrics.WEBHOOK_EVENTS.labels(self._assistant, "failed" if error else "delivered").inc()
        if error:
            log.warning(f"the webhook failed: {error}", extra={"assistant": self._assistant})

    async def _post(self, session: aiohttp.ClientSession, event: outbox.Event) -> str | None:
        """Returns what went wrong, in words that do not hold the address."""
        timestamp = str(int(time.time()))
        signed = f"{event.id}.{timestamp}.{event.body}".encode()
        signatures = (base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in self._secrets)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": event.id,
            "webhook-timestamp": timestamp,
            "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
        }
        try:
            async with session.post(
                self._url, data=event.body.encode(), headers=headers, allow_redirects=False
            ) as response:
                return None if 200 <= response.status < 300 else f"status {response.status}"
        except (aiohttp.ClientError, OSError) as error:
            return type(error).__name__


def _variable(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise StartupError(f"webhook: the variable {name} is not set")


def _url(webhook: Webhook) -> str:
    try:
        return str(HttpUrl(_variable(webhook.url_variable)) if webhook.url_variable else webhook.url)
    except ValueError:
        raise StartupError(f"webhook: {webhook.url_variable} must hold an http or https URL") from None


def _secrets(variable: str) -> list[bytes]:
    """Several, apart by spaces, while one replaces another."""
    with suppress(ValueError):
        texts = (text.removeprefix("whsec_").rstrip("=") for text in _variable(variable).split())
        secrets = [base64.b64decode(text + "=" * (-len(text) % 4), validate=True) for text in texts]
        if min(map(len, secrets)) >= _LEAST_SECRET_BYTES:
            return secrets
    raise StartupError(
        f"webhook: {variable} must be whsec_ and then at least {_LEAST_SECRET_BYTES} bytes in base64; "
        'make one with: echo "whsec_$(openssl rand -base64 32)"'
    )
