import sqlite3
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest

from orchestrator.config.schema import AssistantConfig
from orchestrator.desk.ledger import require_prices
from orchestrator.desk.phrasings.writer import PhrasingWriter
from service_kit.errors import StartupError
from tests.orchestrator.desk.setting import CRISIS, QUESTION, get
from tests.scripted_claude import eventually, hang


def ask(server, user):
    return server.http.post("/v1/assistants/limited/ask", json={"message": QUESTION, "user_id": user})


def test_past_the_budget_the_bot_quotes_and_still_gives_guidance(desk, claude, user):
    assert desk.ask("thrifty", QUESTION)["reason"] == "answered"
    calls = len(claude.calls)
    assert [desk.send("thrifty", user, user, QUESTION)["reason"] for _ in range(3)] == ["quoted"] * 3
    assert "109" in desk.ask("thrifty", CRISIS)["answer"]
    assert len(claude.calls) == calls
    assert get(desk, "/v1/assistants/thrifty/status")["budget_is_spent"]


def test_a_summary_is_charged(desk, user):
    def spent():
        return get(desk, "/v1/assistants/plain/status")["spent_today_usd"]

    before = spent()
    replies = [desk.send("plain", user, user, QUESTION) for _ in range(3)]
    eventually(lambda: desk.conversation("plain", user, user)["summary"])
    assert spent() - before > sum(each["usage"]["cost_usd"] for each in replies) + 1e-8


def test_a_call_whose_client_leaves_is_charged(desk, claude):
    claude.always("specialist", hang())
    with pytest.raises(httpx.ReadTimeout):
        desk.http.post("/v1/assistants/abandoned/ask", json={"message": QUESTION}, timeout=2)
    eventually(lambda: get(desk, "/v1/assistants/abandoned/status")["spent_today_usd"] > 0)


def test_a_user_past_the_limit_is_refused_but_for_a_retry_or_guidance(desk, user):
    first = desk.send("limited", user, user, QUESTION, key="k")
    allowed, refused = ask(desk, user), ask(desk, user)
    assert (allowed.status_code, refused.json()["error"]["code"]) == (200, "rate_limited")
    assert 1 < int(refused.headers["Retry-After"]) <= 60
    assert desk.send("limited", user, user, QUESTION, key="k") == first
    assert "109" in desk.send("limited", user, user, CRISIS)["answer"]
    assert ask(desk, f"not {user}").status_code == 200


def test_a_full_conversation_still_gives_guidance(desk, user):
    desk.send("plain", user, user, QUESTION)
    with (
        closing(sqlite3.connect(desk.data_dir / "conversations/conversations.sqlite3")) as database,
        database,
    ):
        database.execute("UPDATE conversations SET turns = 5000 WHERE id = ?", (user,))
    path = f"/v1/assistants/plain/conversations/{user}/messages"
    assert "start a new one" in desk.http.post(path, json={"user_id": user, "message": QUESTION}).text
    assert "109" in desk.send("plain", user, user, CRISIS)["answer"]


def test_a_budget_needs_the_models_prices():
    config = AssistantConfig(name="a", collection="a", spending={"daily_usd": 1}, models={"small": "unknown"})
    with pytest.raises(StartupError, match="price of unknown"):
        require_prices(config)


def test_a_budget_needs_the_price_of_the_model_for_phrasings():
    config = AssistantConfig(name="a", collection="a", spending={"daily_usd": 1})
    desk = SimpleNamespace(assistants={"a": SimpleNamespace(config=config)})
    with pytest.raises(StartupError, match="price of unknown"):
        PhrasingWriter(desk, None, object(), "unknown")
