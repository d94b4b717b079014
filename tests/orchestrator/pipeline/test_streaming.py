import json
import threading

import pytest

from tests.scripted_claude import Say, eventually, hang

QUESTION = "택배 교환 배송비는 누가 부담하나요?"
QUOTES = [{"id": "택배 교환과 배송비", "quote": "배송비는 보내는 사람이 각자 부담하며"}]
ASK = "/v1/assistants/shop/ask"


def deltas(events):
    return "".join(data["text"] for name, data in events if name == "delta")


def test_text_flows_before_claude_has_finished(chat, claude):
    gate = threading.Event()
    claude.script("specialist", Say({"answer": "보내는 분이 각자 내요."}, cut_after="보내는 분이", gate=gate))
    with chat.stream(ASK, message=QUESTION) as events:
        first = next(events)
        gate.set()
        *pieces, (last, reply) = [first, *events]
    assert (first[0], last) == ("delta", "done")
    assert deltas(pieces) == reply["answer"] == "보내는 분이 각자 내요."
    assert reply["usage"]["output_tokens"] == sum(call.usage["output_tokens"] for call in claude.calls)


def test_escapes_that_are_split_between_pieces_arrive_whole(chat, claude):
    answer = '각자 "부담"해요 😀👩‍💻\n\ndata: \\ 끝\u2028!'
    claude.script("specialist", Say(text=json.dumps({"kind": "answer", "quotes": QUOTES, "answer": answer})))
    with chat.stream(ASK, message=QUESTION) as events:
        *pieces, (_, reply) = events
    assert len(pieces) > 1
    assert deltas(pieces) == reply["answer"] == answer


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "answer", "quotes": [{"id": "x", "quote": "배송비는 무료입니다"}], "answer": "무료예요"},
        {"kind": "answer", "answer": "무료예요", "quotes": [{"id": "x", "quote": "배송비는 무료입니다"}]},
        {"quotes": QUOTES, "answer": "무료예요", "kind": "not_found"},
    ],
)
def test_an_unsupported_answer_is_never_streamed(chat, claude, fields):
    claude.always("specialist", Say(text=json.dumps(fields)))
    with chat.stream(ASK, message=QUESTION) as events:
        *pieces, (_, reply) = events
    assert reply["reason"] == "not_found"
    assert deltas(pieces) == reply["answer"]


@pytest.mark.parametrize("ending", ["error", "eof", "drop"])
def test_half_an_answer_is_not_stored_cached_or_called_complete(chat, claude, user, ending):
    claude.script("specialist", Say({"answer": "환불은 언제든 돼요"}, cut_after="환불은", ending=ending))
    question = f"{QUESTION} ({ending})"
    path = f"/v1/assistants/cached/conversations/{user}/messages"
    with chat.stream(path, message=question, user_id=user) as events:
        reply = list(events)[-1][1]
    assert reply["reason"] == "llm_unavailable"
    assert "환불은" not in json.dumps([reply, chat.conversation("cached", user, user)], ensure_ascii=False)
    again = chat.ask("cached", question)
    assert (again["reason"], again["cached"]) == ("answered", False)


@pytest.mark.parametrize("assistant", ["shop", "cached"])
def test_a_client_that_leaves_cancels_the_call_and_stores_nothing(chat, claude, user, assistant):
    claude.script("specialist", hang())
    path = f"/v1/assistants/{assistant}/conversations/{user}/messages"
    with chat.stream(path, message=f"{QUESTION} {user}", user_id=user):
        eventually(lambda: claude.calls)
    eventually(lambda: claude.calls[0].cancelled)
    assert chat.send(assistant, user, user, f"{QUESTION} {user}")["reason"] == "answered"
    assert len(chat.conversation(assistant, user, user)["messages"]) == 2


def test_a_refused_request_keeps_its_status(chat, user):
    chat.send("shop", user, user, QUESTION)
    body = {"user_id": "intruder", "message": QUESTION, "stream": True}
    assert chat.http.post(f"/v1/assistants/shop/conversations/{user}/messages", json=body).status_code == 403
