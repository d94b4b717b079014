"""The small model's check, as an assistant with no `[validator]` table has it."""

import threading

import pytest

from tests.scripted_claude import Fail, Say

QUESTION = "택배 교환 배송비는 누가 부담하나요?"
RULE = "배송비는 보내는 사람이 각자 부담하며 착불은 쓸 수 없습니다."
REJECT = {"supported": False, "feedback": "착불은 안 됩니다."}
CLAIM = {"kind": "small_talk", "quotes": [], "answer": "네, 착불로 보내시면 돼요!"}
ASK = "/v1/assistants/shop/ask"


def saying(answer):
    return {"quotes": [{"id": "택배 교환과 배송비", "quote": RULE}], "answer": answer}


def test_a_rejected_answer_is_written_once_more(chat, claude):
    claude.script("specialist", saying("착불도 돼요."), saying("착불은 안 돼요."))
    claude.script("validator", REJECT)
    assert chat.ask("shop", QUESTION)["answer"] == "착불은 안 돼요."
    _, review, rewrite, _ = claude.calls
    assert (review.body["model"], review.data["quotes"]) == ("claude-haiku-5-5", [RULE])
    assert rewrite.data["rejected"] == {"draft": "착불도 돼요.", "why": REJECT["feedback"]}


def test_the_small_model_sees_the_exceptions_around_a_quote(chat, claude):
    claude.script("specialist", saying("각자 내요."))
    chat.ask("shop", QUESTION)
    (section,) = claude.calls_to("validator")[0].data["quoted_sections"]
    assert "완충 포장을 하지 않은 경우는 제외" in section["text"]


def test_twice_rejected_it_gives_way_to_its_quotes_and_done_replaces_the_stream(chat, claude):
    claude.always("specialist", saying("착불도 돼요."))
    claude.always("validator", REJECT)
    with chat.stream(ASK, message=QUESTION) as events:
        *deltas, (_, reply) = events
    assert "".join(data["text"] for _, data in deltas) == "착불도 돼요."
    assert (reply["reason"], len(claude.calls)) == ("quoted", 4)
    assert RULE in reply["answer"]
    assert "착불도" not in reply["answer"]


def test_a_new_figure_waits_for_the_small_model(chat, claude):
    gate = threading.Event()
    claude.script("specialist", saying("두 분이 각자 내시면 합쳐서 7,000원이에요."))
    claude.script("validator", Say(gate=gate))
    with chat.stream(ASK, message=QUESTION) as events:
        shown = ""
        while not shown.endswith("합쳐서 "):
            shown += next(events)[1]["text"]
        gate.set()
        (_, rest), (_, reply) = events
    assert shown + rest["text"] == reply["answer"]
    assert claude.calls[1].data["new_figures"] == ["7,000원"]


def test_a_new_figure_that_is_rejected_is_never_shown(chat, claude):
    claude.always("specialist", saying("배송비는 언제나 99,000원입니다."))
    claude.always("validator", REJECT)
    with chat.stream(ASK, message=QUESTION) as events:
        assert "9" not in "".join(data.get("text") or data["answer"] for _, data in events)


@pytest.mark.parametrize(("answer", "reason"), [("각자 내요.", "answered"), ("각자 900원씩 내요.", "quoted")])
def test_with_the_small_model_down_the_rule_decides_and_nothing_is_cached(chat, claude, user, answer, reason):
    claude.always("specialist", saying(answer))
    claude.always("validator", Fail(400))
    replies = [chat.ask("cached", QUESTION + "~" * len(answer)) for _ in range(2)]
    assert [(reply["reason"], reply["cached"]) for reply in replies] == [(reason, False)] * 2


@pytest.mark.parametrize(("verdict", "reason"), [(REJECT, "not_found"), (Fail(400), "quoted")])
def test_small_talk_cannot_carry_a_claim(chat, claude, verdict, reason):
    claude.always("specialist", CLAIM)
    claude.always("validator", verdict)
    reply = chat.ask("shop", "택배 배송비 착불 되죠?")
    assert reply["reason"] == reason
    assert CLAIM["answer"] not in reply["answer"]


def test_with_the_check_off_the_rule_alone_decides(chat, claude):
    claude.script("specialist", saying("각자 900원씩 내요."), saying("각자 내요."))
    assert chat.ask("trusting", QUESTION)["answer"] == "각자 내요."
    assert not claude.calls_to("validator")
