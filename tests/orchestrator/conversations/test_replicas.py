"""Two orchestrators on one PostgreSQL database."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psycopg
import pytest
import sqlalchemy as sa

from orchestrator.config.records import Records
from orchestrator.pipeline.evidence.records import RecordReader
from tests.orchestrators import Orchestrator
from tests.scripted_claude import Say, eventually, hang

QUESTION = "택배 교환 배송비는 누가 부담하나요?"


@pytest.fixture(scope="module")
def replicas(database_url, tmp_path_factory, embed_service, assistant_files, claude_server):
    def launch():
        folder, files = (
            tmp_path_factory.mktemp("replica"),
            [assistant_files["shop"], assistant_files["cached"]],
        )
        return Orchestrator(
            folder, embed_service.target, files, claude=claude_server, database_url=database_url
        )

    with launch() as first, launch() as second:
        yield first.wait_until_listening(), second.wait_until_listening()


def said(replica, user):
    return [message["content"] for message in replica.conversation("shop", user, user)["messages"][::2]]


def tickets(database_url):
    with psycopg.connect(database_url) as connection:
        return connection.execute("SELECT count(*) FROM conversation_queue").fetchone()[0]


def test_order_and_one_summary_hold_across_replicas(replicas, claude, user, database_url):
    gate = threading.Event()
    claude.script("specialist", Say(gate=gate))
    messages = [f"메모 {number}" for number in range(5)]
    with ThreadPoolExecutor(5) as pool:
        for number, message in enumerate(messages):
            pool.submit(replicas[number % 2].send, "shop", user, user, message)
            eventually(lambda count=number + 1: tickets(database_url) == count)
        gate.set()
    assert said(replicas[0], user) == messages
    assert claude.calls_to("specialist")[-1].history[::2] == messages[:-1]
    eventually(lambda: not any(replica.metric("chaja_chat_summaries_running") for replica in replicas))
    assert "메모 2" in replicas[1].conversation("shop", user, user)["summary"]
    assert len(claude.calls_to("summary")) == 1


def test_a_retry_through_another_replica_adds_nothing(replicas, claude, user):
    with ThreadPoolExecutor(4) as pool:
        replies = list(
            pool.map(lambda replica: replica.send("shop", user, user, QUESTION, key="k"), replicas * 2)
        )
    assert all(reply == replies[0] for reply in replies)
    assert len(claude.calls_to("specialist")) == len(said(replicas[1], user)) == 1


def test_a_deletion_through_one_reaches_the_others_turns_and_cache(replicas, claude, user):
    first, second = replicas
    gate = threading.Event()
    claude.script("specialist", {"kind": "off_topic"}, Say(gate=gate))
    first.ask("cached", user, user_id=user)
    with first.stream(
        f"/v1/assistants/shop/conversations/{user}/messages", user_id=user, message="비밀"
    ) as events:
        eventually(lambda: len(claude.calls_to("specialist")) == 2)
        second.http.delete(f"/v1/users/{user}")
        eventually(lambda: not first.ask("cached", user)["cached"])
        gate.set()
        assert list(events)[-1][1]["error"]["code"] == "conflict"
    assert first.http.get(f"/v1/users/{user}").json() == {
        "user_id": user,
        "conversations": [],
        "unanswered": [],
    }


async def test_records_on_postgresql_are_read_only(database_url, monkeypatch):
    def reader(query):
        return RecordReader(Records(url_variable="RECORDS_URL", query=query, when=["기록"]))

    monkeypatch.setenv("RECORDS_URL", database_url)
    with psycopg.connect(database_url) as connection:
        connection.execute("CREATE TABLE visits AS SELECT 7 AS owner, 3 AS pet, current_date AS day")
    query = (
        "SELECT pet FROM visits WHERE owner = :user_id AND pet = :profile_id AND day >= :since LIMIT :limit"
    )
    assert (await reader(query).read("7", 3, datetime.now(UTC))).rows == ("pet: 3",)
    with pytest.raises(sa.exc.InternalError, match="read-only"):
        await reader("DELETE FROM visits WHERE owner = :user_id RETURNING pet").read(
            "7", 3, datetime.now(UTC)
        )


def test_a_conversation_goes_on_after_its_replica_is_killed_in_mid_turn(replicas, claude, user):
    """Last, since it ends one of the replicas."""
    first, second = replicas
    first.send("shop", user, user, "첫 질문")
    claude.script("specialist", hang())
    with first.stream(f"/v1/assistants/shop/conversations/{user}/messages", user_id=user, message=QUESTION):
        eventually(lambda: len(claude.calls_to("specialist")) == 2)
        first.kill()
    assert second.send("shop", user, user, QUESTION)["reason"] == "answered"
    assert said(second, user) == ["첫 질문", QUESTION]
