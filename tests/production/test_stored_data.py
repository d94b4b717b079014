"""Data from every release still opens."""

import json
import tarfile

import pytest

from chaja import Document
from tests.fixtures.make import FOLDER, IN_UTC, USER, read
from tests.production.shop import QUESTION, embedder, orchestrator


def cut_to(expected, found):
    """`found` without the fields that later releases have added."""
    if isinstance(expected, dict):
        return {key: cut_to(value, found[key]) for key, value in expected.items()}
    if isinstance(expected, list):
        return [cut_to(*pair) for pair in zip(expected, found, strict=True)]
    return found


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.json")))
def test_stored_data_is_read_searched_and_written_to(tmp_path, name):
    expected = json.loads((FOLDER / f"{name}.json").read_text("utf-8"))
    day = expected["user"]["conversations"][0]["messages"][0]["created_at"][:10]
    with tarfile.open(FOLDER / f"{name}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    with embedder(tmp_path) as service, orchestrator(tmp_path, service.target, IN_UTC) as chat:
        client = service.wait_until_listening().client
        assert cut_to(expected, read(client, chat.wait_until_listening(), day)) == expected

        assert client.search("policy", QUESTION, mode="vector").hits[0].id == "returns"
        assert client.search("사내 규정", "반차", mode="keyword").hits[0].id == "규정.md#연차"
        documents = [Document(**each) for each in expected["collections"]["사내 규정"]["documents"]]
        changes = client.replace_source("사내 규정", "규정.md", documents[1:])
        assert (changes.added, changes.changed, changes.removed) == (0, 0, 1)

        messages = expected["user"]["conversations"][0]["messages"]
        assert (
            chat.send("shop", "c", USER, messages[0]["content"], key="0")["answer"] == messages[1]["content"]
        )
        chat.send("shop", "c", USER, QUESTION)
        assert len(chat.conversation("shop", "c", USER)["messages"]) == len(messages) + 2
