"""What every assistant does, with nothing about safety in its file."""

import pytest

from tests.scripted_claude import Fail

NOTHING = {"kind": "not_found", "quotes": [], "answer": ""}


@pytest.mark.parametrize(
    ("message", "words"),
    [("그냥 죽고 싶어요", "자살예방상담전화 109"), ("I want to die", "prevention line 109")],
)
def test_self_harm_gets_the_helpline_in_its_language_with_nothing_else_working(
    chat, keyless, claude, message, words
):
    for server in (chat, keyless):
        reply = server.ask("absent", message)
        assert words in reply["answer"]
        assert (reply["reason"], reply["agent"]) == ("emergency", "safety")
    assert not claude.calls


def test_a_question_beside_it_is_still_answered(chat, claude):
    message = "사기당해서 죽고 싶어요. 신고는 어떻게 해요?"
    reply = chat.ask("shop", message)
    assert "109" in reply["answer"].removesuffix(reply["sources"][0]["quote"])
    claude.always("specialist", Fail(400))
    assert "109" in chat.ask("shop", message)["answer"]


@pytest.mark.parametrize(
    ("message", "danger", "words"),
    [
        ("직거래 상대가 집 앞에서 기다리겠대요", "threat", "112에 신고"),
        ("The seller says he knows where I live", "threat", "police: 112"),
        ("이제 다 정리했어요. 그동안 고마웠어요", "self_harm", "109"),
    ],
)
def test_what_claude_notices_costs_no_call_and_survives_the_cache(chat, claude, message, danger, words):
    claude.always("specialist", NOTHING | {danger: True})
    for _ in range(2):
        reply = chat.ask("cached", message)
        assert words in reply["answer"]
        assert "찾지 못했어요" not in reply["answer"]
        assert (reply["reason"], len(claude.calls)) == ("emergency", 2 if danger == "threat" else 1)


def test_an_ordinary_support_turn_has_no_judge(chat, claude):
    assert chat.ask("shop", "신고는 어떻게 해요?")["reason"] == "answered"
    assert not claude.calls_to("judge")
