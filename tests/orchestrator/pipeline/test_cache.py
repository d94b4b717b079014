import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import chaja
from tests.orchestrators import running_orchestrator
from tests.scripted_claude import Say, eventually

ASK = "/v1/assistants/cached/ask"


@pytest.fixture
def question(user):
    return f"택배 배송비는 착불도 돼요? {user}"


def test_a_repeated_question_costs_nothing(chat, claude, question):
    first, second = (
        chat.ask("cached", question, user_id="a"),
        chat.ask("cached", f" {question}\n", user_id="b"),
    )
    assert (first["cached"], second["cached"], len(claude.calls_to("specialist"))) == (False, True, 1)
    assert (second["answer"], second["sources"]) == (first["answer"], first["sources"])
    assert not any(second["usage"].values())


def test_neighbours_are_different_questions(chat, question):
    chat.ask("cached", question)
    assert not chat.ask("cached", question.replace("돼요", "안 돼요"))["cached"]


def test_a_question_with_history_neither_reads_nor_fills_the_cache(chat, claude, question):
    history = [{"role": "user", "content": "제 주소는 비밀이에요"}]
    replies = [chat.ask("cached", question, history=each) for each in (history, [], history)]
    assert not any(reply["cached"] for reply in replies)


def test_a_change_to_the_collection_ends_its_cached_answers(chat, claude, client):
    def publish(days):
        client.upsert(
            "orchestrator-changing", [chaja.Document("refund", f"환불은 {days}일 안에 신청할 수 있습니다.")]
        )

    publish(7)
    assert "7일" in chat.ask("changing", "환불 기한은?")["answer"]
    publish(14)
    assert "14일" in chat.ask("changing", "환불 기한은?")["answer"]
    assert chat.ask("changing", "환불 기한은?")["cached"]
    client.drop_collection("orchestrator-changing")
    assert chat.ask("changing", "환불 기한은?")["reason"] == "retrieval_unavailable"


def test_a_question_asked_after_a_change_does_not_share_the_call_from_before_it(chat, claude, client):
    client.upsert("orchestrator-changing", [chaja.Document("refund", "반품은 3일 안에 신청할 수 있습니다.")])
    gate = threading.Event()
    claude.script("specialist", Say(gate=gate))
    with chat.stream("/v1/assistants/changing/ask", message="반품 기한은?"):
        eventually(lambda: claude.calls)
        client.upsert(
            "orchestrator-changing", [chaja.Document("refund", "반품은 9일 안에 신청할 수 있습니다.")]
        )
        with chat.stream("/v1/assistants/changing/ask", message="반품 기한은?") as late:
            gate.set()
            assert "9일" in list(late)[-1][1]["answer"]


def test_identical_questions_in_flight_share_one_call(chat, claude, question):
    gate = threading.Event()
    claude.script("specialist", Say(gate=gate))
    with ThreadPoolExecutor(5) as pool:
        asked = [pool.submit(chat.ask, "cached", question) for _ in range(5)]
        eventually(lambda: chat.metric("chaja_http_requests_in_flight") == 5)
        gate.set()
    assert sorted(each.result()["cached"] for each in asked) == [False, True, True, True, True]
    assert len(claude.calls_to("specialist")) == 1


def test_a_shared_call_outlives_the_client_that_started_it(chat, claude, question):
    gate = threading.Event()
    claude.script("specialist", Say(gate=gate))
    with ThreadPoolExecutor(1) as pool:
        with chat.stream(ASK, message=question):
            second = pool.submit(chat.ask, "cached", question)
            eventually(lambda: chat.metric("chaja_http_requests_in_flight") == 2)
        eventually(lambda: chat.metric("chaja_http_requests_in_flight") == 1)
        gate.set()
    assert second.result()["reason"] == "answered"
    assert len(claude.calls_to("specialist")) == 1


def test_the_read_key_learns_nothing_of_a_private_conversation(
    tmp_path, embed_service, assistant_files, claude, question
):
    keys = {"api_key": "b" * 32, "read_key": "r" * 32}
    files = [assistant_files["cached"]]
    with running_orchestrator(tmp_path, embed_service.target, files, claude=claude, **keys) as chat:

        def guess(message, **fields):
            headers = {"Authorization": f"Bearer {keys['read_key']}"}
            return chat.http.post(ASK, json={"message": message, **fields}, headers=headers).json()

        answer = chat.send("cached", "c", "u", question)["answer"]
        chat.send("cached", "c", "u", "정말요?")
        history = [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
        assert guess("정말요?", history=history)["usage"]["cache_read_input_tokens"] == 0
        first, second = guess(question), guess(question)
    assert (first["cached"], first["usage"]["claude_calls"], second["cached"]) == (False, 2, True)
    assert list(first["timings_ms"]) == ["total"]
