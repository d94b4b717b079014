"""Whatever Claude or retrieval does, the user gets a reply with the true reason."""

import pytest

from tests.scripted_claude import Fail, Raw, Say, hang

QUESTION = "택배 교환 배송비는 누가 부담하나요?"
ASK = "/v1/assistants/{}/ask"
AT_ONCE = {"retry-after": "0"}

FAILURES = {
    "overload": Fail(529, AT_ONCE),
    "server error": Fail(500, AT_ONCE),
    "gateway timeout": Fail(504, AT_ONCE),
    "rate limit for an hour": Fail(429, {"retry-after": "3600"}),
    "spend limit": Fail(429, error_code="enforced_spend_limit_reached"),
    "bad request": Fail(400),
    "billing": Fail(402),
    "refusal": Say(stop_reason="refusal"),
    "cut off": Say(text='{"kind": "answer", "quotes": [{"id": "', stop_reason="max_tokens"),
    "only thinking": Say(text="", thinking=True, stop_reason="max_tokens"),
    "schema failed": Say(stop_reason="schema_enforcement_failed"),
    "unknown stop reason": Say(stop_reason="something_new"),
    "empty": Say(text=""),
    "empty answer": Say({"answer": " "}),
    "not JSON": Say(text="각자 부담해요."),
    "other JSON": Say(text="[1]"),
    "half a surrogate pair": Say(text='{"answer": "\\ud83d"}'),
    "a proxy's page": Raw("<html>hello</html>"),
    "no events": Raw("", "text/event-stream"),
}


def streamed(chat, assistant, message=QUESTION):
    with chat.stream(ASK.format(assistant), message=message) as events:
        return list(events)[-1][1]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_gives_the_quoted_section_and_a_retry_notice(chat, claude, failure, stream):
    claude.always("specialist", FAILURES[failure])
    reply = streamed(chat, "shop") if stream else chat.ask("shop", QUESTION)
    assert reply["reason"] == "llm_unavailable"
    assert "각자 부담" in reply["sources"][0]["quote"]
    assert reply["sources"][0]["quote"] in reply["answer"]
    assert "다시 시도" in reply["answer"]


def test_nothing_is_quoted_when_nothing_matches(chat, claude):
    claude.always("specialist", Fail(400))
    reply = chat.ask("whole", "어제 본 드라마가 슬펐어")
    assert (reply["reason"], reply["sources"]) == ("llm_unavailable", [])


def test_a_passing_overload_is_retried(chat, claude):
    claude.script("specialist", Fail(529, AT_ONCE))
    assert chat.ask("shop", QUESTION)["reason"] == "answered"


@pytest.mark.parametrize("failure", ["rate limit for an hour", "spend limit", "bad request"])
def test_a_lasting_failure_is_not_retried(chat, claude, failure):
    claude.script("specialist", FAILURES[failure])
    assert chat.ask("shop", QUESTION)["reason"] == "llm_unavailable"


def test_one_deadline_ends_silence_and_endless_pings(chat, claude):
    claude.script("specialist", hang(), Say(cut_after="kind", ending="pings"))
    assert chat.ask("hasty", QUESTION)["reason"] == "llm_unavailable"
    assert streamed(chat, "hasty")["reason"] == "llm_unavailable"


def test_a_failed_second_look_is_not_called_not_found(chat, claude):
    claude.script("specialist", {"kind": "not_found"}, Fail(400))
    assert chat.ask("shop", QUESTION)["reason"] == "llm_unavailable"


def test_a_wrong_model_or_key_is_loud(chat, claude):
    claude.script("specialist", Fail(401))
    assert chat.ask("typo", QUESTION)["reason"] == chat.ask("shop", QUESTION)["reason"] == "llm_unavailable"
    errors = "".join(line for line in chat.log.splitlines() if '"level": "error"' in line)
    assert "claude-sonet" in errors
    assert "ANTHROPIC_API_KEY" in errors
    assert chat.metric("chaja_claude_calls_total", model="claude-sonet", outcome="not_found_error") == 1
    assert chat.metric("chaja_claude_calls_total", outcome="authentication_error") == 1


def test_a_missing_collection_never_reads_as_not_found(chat, keyless, claude):
    assert chat.ask("absent", QUESTION)["reason"] == "retrieval_unavailable"
    assert keyless.ask("absent", QUESTION)["reason"] == "retrieval_unavailable"
    assert not claude.calls
    assert chat.http.get("/v1/assistants/absent/unanswered").json() == {"questions": []}
    assert "orchestrator-absent" in chat.http.get("/readyz").json()["missing_collections"]
