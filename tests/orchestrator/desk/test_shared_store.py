"""The desk of two orchestrators on one PostgreSQL database."""

from contextlib import contextmanager

import psycopg
import pytest

from tests.orchestrator.desk.setting import CRISIS, QUESTION, confirm, get, upload
from tests.orchestrator.desk.test_review import check_review
from tests.orchestrator.desk.test_spending import ask
from tests.scripted_claude import eventually


def test_the_review_is_shared(replicas, claude):
    check_review(*replicas, claude)


def test_a_preview_is_confirmed_through_the_other(replicas, collection):
    preview = upload(replicas[0], collection, "a.md", "## 배송\n\n사흘 걸립니다.")
    assert confirm(replicas[1], collection, preview).json()["added"] == 1


def test_the_budget_and_the_rate_limit_are_shared(replicas, claude, user):
    first, second = replicas
    assert [ask(each, user).status_code for each in replicas * 2] == [200, 200, 429, 429]
    assert first.ask("thrifty", QUESTION)["reason"] == "answered"
    eventually(lambda: get(second, "/v1/assistants/thrifty/status")["budget_is_spent"])
    assert second.ask("thrifty", QUESTION)["reason"] == "quoted"


def test_each_event_is_sent_once(replicas, receiver, user):
    for replica in replicas * 20:
        replica.ask("hooked", CRISIS, user_id=user)
    eventually(lambda: not get(replicas[0], "/v1/assistants/hooked/status")["webhook"]["waiting"])
    assert len(receiver.events_of(user)) == len({each["id"] for each in receiver.events_of(user)}) == 40


@pytest.mark.parametrize("blocked", ["ACCESS EXCLUSIVE", "EXCLUSIVE"], ids=["reads", "writes"])
def test_guidance_does_not_wait_for_a_store_that_hangs(replicas, claude, user, database_url, blocked):
    with psycopg.connect(database_url) as connection:
        connection.execute(f"LOCK conversations IN {blocked} MODE")
        assert "109" in replicas[0].send("plain", user, user, CRISIS)["answer"]
    eventually(lambda: get(replicas[1], f"/v1/users/{user}")["conversations"])


def test_guidance_is_given_while_the_store_is_down_and_its_alert_follows(
    replicas, claude, receiver, user, database_url, postgres_server
):
    with refusing_connections(postgres_server, database_url.rpartition("/")[2]):
        path = f"/v1/assistants/hooked/conversations/{user}/messages"
        assert replicas[0].http.post(path, json={"user_id": user, "message": QUESTION}).status_code == 503
        assert "109" in replicas[0].send("hooked", user, user, CRISIS)["answer"]
        assert "109" in replicas[0].ask("limited", CRISIS, user_id=user)["answer"]
    (event,) = eventually(lambda: receiver.events_of(user))
    assert event["data"]["conversation_id"] == user


@contextmanager
def refusing_connections(server, name):
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        connection.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
        )
        try:
            yield
        finally:
            connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
