"""Starts the orchestrator as a process and talks to it, for tests and benchmarks."""

import json
import os
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

import chaja
from chaja_examples import EXAMPLES
from tests.services import Service, free_port


class Orchestrator(Service):
    """`http` is a client for it, with the backend key if there is one."""

    def __init__(self, data_dir, target, assistants=(), *, claude=None, port=None, **settings):
        port = port or free_port()
        given = {"data_dir": data_dir, "target": target, "http_port": port}
        given["assistant"] = os.pathsep.join(map(str, assistants))
        super().__init__("orchestrator", port, **given | (claude.environment if claude else {}) | settings)
        self.data_dir = Path(data_dir)
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {settings['api_key']}"} if "api_key" in settings else {},
            timeout=60,
            trust_env=False,
            verify=False,  # Plain HTTP, and loading the system's authorities is slow.
        )

    def ask(self, assistant, message, **fields):
        return self._post(f"/v1/assistants/{assistant}/ask", {"message": message, **fields})

    def send(self, assistant, conversation, user_id, message, key=None, **fields):
        path = f"/v1/assistants/{assistant}/conversations/{conversation}/messages"
        headers = {"Idempotency-Key": key} if key else {}
        return self._post(path, {"user_id": user_id, "message": message, **fields}, headers)

    def conversation(self, assistant, conversation, user_id):
        path = f"/v1/assistants/{assistant}/conversations/{conversation}"
        return self.http.get(path, params={"user_id": user_id}).raise_for_status().json()

    @contextmanager
    def stream(self, path, **body):
        """Yields an iterator of (event, data)."""
        with self.http.stream("POST", path, json={**body, "stream": True}) as response:
            yield _events(response.raise_for_status().iter_lines())

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        lines = self.http.get("/metrics").text.splitlines()
        wanted = [f'{key}="{value}"' for key, value in labels.items()]
        samples = [line for line in lines if line.startswith((name + "{", name + " "))]
        return sum(float(line.split()[-1]) for line in samples if all(label in line for label in wanted))

    def _post(self, path, body, headers=None):
        return self.http.post(path, json=body, headers=headers).raise_for_status().json()

    def __exit__(self, *_):
        self.http.close()
        super().__exit__()


def _events(lines):
    for line in lines:
        if line.startswith("event: "):
            yield line.removeprefix("event: "), json.loads(next(lines).removeprefix("data: "))


@contextmanager
def running_orchestrator(data_dir, target, assistants=(), **options):
    """`claude` is a ScriptedClaude. Other options are settings, such as `api_key`."""
    with Orchestrator(data_dir, target, assistants, **options) as service:
        yield service.wait_until_listening()


def policy_documents():
    """The example policy's public sections, each under its title as id, without their phrasings."""
    parts = (EXAMPLES / "barter/policy.md").read_text().split("\n## ")[1:]
    public = [part.partition("<!-- phrasings:")[0] for part in parts if not part.startswith("[")]
    sections = [part.strip().split("\n\n", 1) for part in public]
    return [chaja.Document(title, text, title) for title, text in sections]


def pet_documents():
    rows = map(json.loads, (EXAMPLES / "pet/passages.jsonl").read_text().splitlines())
    return [
        chaja.Document(row.pop("id"), row.pop("text"), row.pop("title"), row, phrasings=row.pop("phrasings"))
        for row in rows
    ]


def copy_pet_example(folder):
    """Builds the records' database beside a copy of the example, and returns the assistant's file."""
    shutil.copytree(EXAMPLES / "pet", folder)
    with closing(sqlite3.connect(folder / "records.sqlite3")) as database:
        database.executescript((folder / "records.sql").read_text())
    return folder / "pet.toml"
