"""A client for the orchestrator's HTTP API."""

import json
import os
import ssl
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx2

from chaja_cli.errors import CommandError

# Longer than a turn's deadline, which the orchestrator enforces.
_TIMEOUT = httpx2.Timeout(300, connect=5)


class ChatApi:
    def __init__(self, http: httpx2.Client) -> None:
        self._http = http

    def get(self, path: str, **query: Any) -> Any:
        return _checked(self._http.get(path, params=query)).json()

    def post(self, path: str, body: dict[str, Any]) -> Any:
        return _checked(self._http.post(path, json=body)).json()

    def stream(self, path: str, body: dict[str, Any], show: Callable[[str], None]) -> Any:
        """Passes on the answer's text as it comes, and returns the whole reply."""
        with self._http.sse(path, method="POST", json=body | {"stream": True}) as events:
            _checked(events.response)
            for event in events:
                if event.event == "delta":
                    show(json.loads(event.data)["text"])
                elif event.event == "done":
                    return event.json()
                elif event.event == "error":
                    raise CommandError(json.loads(event.data)["error"]["message"])
        raise CommandError("the reply was cut off before its end")

    def choose_assistant(self, name: str | None) -> str:
        names: list[str] = [each["name"] for each in self.get("/v1/assistants")["assistants"]]
        if name in names or (name is None and len(names) == 1):
            return name or names[0]
        if not names:
            raise CommandError(
                "the server has no assistant; start it with --collection, --assistant or --examples"
            )
        if name is None and "support" in names:
            return "support"
        raise CommandError(f"name one of these assistants: {', '.join(names)}")


def assistant_path(*segments: str) -> str:
    return "/v1/assistants/" + "/".join(quote(segment, safe="") for segment in segments)


def _checked(response: httpx2.Response) -> httpx2.Response:
    if response.is_success:
        return response
    try:
        message = json.loads(response.read())["error"]["message"]
    except (ValueError, TypeError, KeyError):
        message = f"{response.url} answered {response.status_code} {response.reason_phrase}"
    raise CommandError(message + " (the key comes from CHAJA_API_KEY)" * (response.status_code == 401))


@contextmanager
def chat_api(url: str, api_key: str | None, ca: Path | None = None) -> Iterator[ChatApi]:
    url = url if "://" in url else f"http://{url}"
    if api_key and not (api_key.isascii() and api_key.isprintable()):
        raise CommandError("CHAJA_API_KEY must be printable ASCII")
    headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
    verify = ssl.create_default_context(cafile=ca)
    try:
        # A proxy variable meant for the web must not receive questions and keys.
        with httpx2.Client(
            base_url=url, headers=headers, verify=verify, timeout=_TIMEOUT, trust_env=False
        ) as http:
            yield ChatApi(http)
    except (httpx2.TransportError, httpx2.InvalidURL, json.JSONDecodeError) as error:
        raise CommandError(
            f"the orchestrator at {url} is not available; start it with `chaja serve`, "
            f"or check --url ({error})"
        ) from error


def chat_api_for(args: Namespace) -> AbstractContextManager[ChatApi]:
    return chat_api(args.url, os.environ.get("CHAJA_API_KEY"), args.tls_ca)
