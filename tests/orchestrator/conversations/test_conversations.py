import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.scripted_claude import Fail, Say, eventually

SMALL_TALK = {"kind": "small_talk", "quotes": [], "answer": "네."}
NOT_FOUND = {"kind": "not_found", "quotes": []}


def said(chat, user, assistant="shop"):
    messages = chat.conversation(assistant, user, user)["messages"]
    return [message["content"] for message in messages if message["role"] == "user"]


def summary_of(chat, user):
    return chat.conversation("shop", user, user)["summary"]


def stored_bytes(chat):
    return b"".join(path.read_bytes() for path in (chat.data_dir / "conversations").iterdir())


def test_a_conversation_is_remembered_and_read_back(chat, claude, user):
    first = chat.send("shop", user, user, "직거래는 어디서 하는 게 좋아요?")
    chat.send("shop", user, user, "시간은?")
    assert claude.calls_to("specialist")[1].history[:2] == [
        "직거래는 어디서 하는 게 좋아요?",
        first["answer"],
    ]
    assert claude.calls_to("specialist")[1].titles[0] == "직거래"
    messages = chat.conversation("shop", user, user)["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant"] * 2
    assert messages[1]["sources"] == first["sources"]


def test_ask_stores_no_conversation(chat, user):
    chat.ask("shop", "배송비는 누가 내나요?", user_id=user)
    assert chat.http.get(f"/v1/users/{user}").json()["conversations"] == []


def test_another_user_can_neither_write_read_nor_delete(chat, claude, user):
    chat.send("shop", user, user, "배송비는 누가 내나요?")
    path, other = f"/v1/assistants/shop/conversations/{user}", {"user_id": "other"}
    responses = [
        chat.http.post(f"{path}/messages", json={**other, "message": "내가 방금 뭐라고 했지?"}),
        chat.http.get(path, params=other),
        chat.http.delete(path, params=other),
    ]
    assert [response.status_code for response in responses] == [403] * 3
    assert len(claude.calls_to("specialist")) == len(said(chat, user)) == 1


def test_messages_sent_at_once_keep_their_order(chat, claude, user):
    gate = threading.Event()
    claude.script("specialist", Say(gate=gate))
    with ThreadPoolExecutor(2) as pool:
        pool.submit(chat.send, "shop", user, user, "첫째 질문")
        eventually(lambda: claude.calls)
        pool.submit(chat.send, "shop", user, user, "둘째 질문")
        eventually(lambda: chat.metric("chaja_http_requests_in_flight") == 2)
        gate.set()
    assert said(chat, user) == ["첫째 질문", "둘째 질문"]
    assert claude.calls_to("specialist")[1].history[0] == "첫째 질문"


def test_a_retry_adds_nothing_even_while_the_first_try_runs(chat, claude, user):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: chat.send("shop", user, user, "배송비는요?", key="k"), range(4)))
    assert all(reply == replies[0] for reply in replies)
    assert len(claude.calls_to("specialist")) == len(said(chat, user)) == 1
    with pytest.raises(httpx.HTTPStatusError, match="409"):
        chat.send("shop", user, user, "수수료는요?", key="k")


def test_the_summary_rolls_every_three_turns_and_bounds_the_prompt(chat, claude, user):
    claude.always("specialist", SMALL_TALK)
    for number in range(1, 201):
        chat.send("whole", user, user, f"메모 {number:03}")
        if number % 3 == 0:
            eventually(lambda count=number // 3: len(claude.calls_to("summary")) == count)
    second = claude.calls_to("summary")[1]
    assert second.body["model"] == "claude-haiku-5-5"
    assert "메모 003" in second.data["previous_summary"]
    assert [each["user"] for each in second.data["messages"][::2]] == ["메모 004", "메모 005", "메모 006"]
    calls = claude.calls_to("specialist")
    assert "메모 190" in calls[-1].data["summary"]
    assert max(len(call.history) for call in calls) <= 20
    assert len(said(chat, user, "whole")) == 200


def test_a_failed_summary_loses_nothing(chat, claude, user):
    claude.always("summary", Fail(400))
    for number in range(12):
        chat.send("shop", user, user, f"메모 {number}")
    assert claude.calls_to("specialist")[-1].history[0] == "메모 0"
    claude.always("summary", {})
    summary = eventually(lambda: chat.send("shop", user, user, "끝") and summary_of(chat, user))
    assert {f"메모 {number}" for number in range(12)} <= set(summary.split(" / "))


def test_a_running_summary_delays_no_reply_and_cannot_undo_a_deletion(chat, claude, user):
    gate = threading.Event()
    claude.script("summary", Say(text=f"비밀 {user}", gate=gate))
    for number in range(4):
        chat.send("shop", user, user, f"메모 {number}")
    finished = chat.metric("chaja_claude_calls_total", model="claude-haiku-5-5")
    assert chat.http.delete(f"/v1/users/{user}").status_code == 204
    chat.send("shop", user, user, "새 대화")
    gate.set()
    eventually(lambda: chat.metric("chaja_claude_calls_total", model="claude-haiku-5-5") > finished)
    assert (summary_of(chat, user), said(chat, user)) == ("", ["새 대화"])
    assert f"비밀 {user}".encode() not in stored_bytes(chat)


def test_a_follow_up_can_reach_back_into_the_summary(chat, claude, user):
    claude.always("summary", Say(text="사용자는 직거래 장소를 물었다."))
    for message in ["직거래는 어디서 하는 게 좋아요?", *["고마워요"] * 10]:
        chat.send("shop", user, user, message)
    eventually(lambda: summary_of(chat, user))
    chat.send("shop", user, user, "아까 그거 시간은?")
    call = claude.calls_to("specialist")[-1]
    assert "직거래는 어디서 하는 게 좋아요?" not in call.texts
    assert call.titles[0] == "직거래"


def test_deleting_a_user_removes_everything_also_from_the_files(chat, claude, user):
    claude.always("specialist", NOT_FOUND)
    # Other users' rows in between make SQLite move the user's rows from page to page.
    for number in range(40):
        chat.send(
            "cached",
            f"{user}-{number % 8}",
            user,
            f"비밀{user} " * (1 + number % 7 * 9),
            key=f"{user}{number}",
        )
        chat.send("whole", f"bystander-{number}", "bystander", "남는 글 " * (1 + number % 5 * 30))
    chat.ask("cached", f"내 번호는 {user}", user_id=user)
    data = chat.http.get(f"/v1/users/{user}").json()
    assert (len(data["conversations"]), len(data["unanswered"])) == (8, 41)
    assert user.encode() in stored_bytes(chat)

    chat.http.delete(f"/v1/users/{user}")
    assert chat.http.get(f"/v1/users/{user}").json() == {
        "user_id": user,
        "conversations": [],
        "unanswered": [],
    }
    assert user.encode() not in stored_bytes(chat)
    assert user not in chat.log
    assert len(chat.http.get("/v1/users/bystander").json()["conversations"]) == 40
    assert not chat.ask("cached", f"내 번호는 {user}")["cached"]


def test_deleting_a_conversation_leaves_the_users_others(chat, claude, user):
    claude.always("specialist", NOT_FOUND)
    chat.send("shop", f"{user}-1", user, f"지울 글 {user}")
    chat.send("shop", f"{user}-2", user, "남길 글")
    path = f"/v1/assistants/shop/conversations/{user}-1"
    assert chat.http.delete(path, params={"user_id": user}).status_code == 204
    assert chat.http.get(path, params={"user_id": user}).status_code == 404
    assert [each["question"] for each in chat.http.get(f"/v1/users/{user}").json()["unanswered"]] == [
        "남길 글"
    ]
    assert f"지울 글 {user}".encode() not in stored_bytes(chat)


def test_turns_in_flight_store_nothing_after_a_deletion(chat, claude, user):
    gate = threading.Event()
    claude.always("specialist", Say(NOT_FOUND, gate=gate))
    with (
        chat.stream(
            f"/v1/assistants/cached/conversations/{user}/messages", user_id=user, message=user
        ) as sent,
        chat.stream("/v1/assistants/shop/ask", user_id=user, message=user) as asked,
    ):
        eventually(lambda: len(claude.calls) == 2)
        chat.http.delete(f"/v1/users/{user}")
        gate.set()
        assert list(sent)[-1][1]["error"]["code"] == "conflict"
        assert list(asked)[-1][1]["reason"] == "not_found"
    assert user.encode() not in stored_bytes(chat)
    assert not chat.ask("cached", user)["cached"]


def test_unanswered_questions_are_listed_most_asked_first(chat, claude):
    claude.script("specialist", *[NOT_FOUND] * 6, Fail(400))
    for question in (
        "관세는 누가 내요?",
        "해외 배송 되나요?",
        "해외 배송 되나요?",
        "장애 중의 질문",
        "배송비는 누가 내나요?",
    ):
        chat.ask("tight", question)
    questions = chat.http.get("/v1/assistants/tight/unanswered").json()["questions"]
    assert [(each["question"], each["count"]) for each in questions] == [
        ("해외 배송 되나요?", 2),
        ("관세는 누가 내요?", 1),
    ]
