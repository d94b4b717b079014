"""The pet assistant's alerts: raised by the rules or the judge, cleared, held and released."""

import threading

import pytest

from tests.scripted_claude import Fail, Say, eventually, hang

DOG = {"id": "demo-dog", "name": "콩이", "species": "dog"}
DEPARTED = DOG | {"passed_away": True}
GUIDANCE = "응급 상황일 수 있"
CERTAIN = "콩이가 방금 초콜릿을 먹었어"
DOUBTFUL = "콩이가 어제 포도를 먹었어"


@pytest.fixture
def say(chat, user):
    def send(message, assistant="quick-pet", profile=DOG):
        return chat.send(assistant, user, user, message, profile=profile)

    return send


def test_an_unmistakable_sign_is_shown_before_claude_answers_and_is_never_cleared(chat, claude):
    gate = threading.Event()
    claude.always("judge", {"emergency": "no"})
    claude.script("specialist", Say({"answer": "먹은 양을 확인해 주세요."}, gate=gate))
    with chat.stream("/v1/assistants/quick-pet/ask", message=CERTAIN, profile=DOG) as events:
        _, first = next(events)
        gate.set()
        *_, (_, reply) = events
    assert first["text"].startswith(GUIDANCE)
    assert "포장" in first["text"]
    assert reply["answer"] == f"{first['text']}\n\n먹은 양을 확인해 주세요."
    assert (reply["reason"], reply["agent"], reply["action"]) == ("emergency", "vet", "visit_vet")
    assert [call.agent for call in claude.calls] == ["specialist", "validator"]


def test_the_judge_works_beside_the_pet_and_what_it_clears_is_not_held(say, claude):
    gate = threading.Event()
    claude.script("judge", Say({"emergency": "No"}, gate=gate))
    claude.script("persona", lambda _: gate.set() or {})
    for reply in (say(DOUBTFUL), say("그랬구나")):
        assert (reply["reason"], reply["agent"]) == ("answered", "pet")


@pytest.mark.parametrize(
    "verdict", [{"emergency": "yes"}, {"emergency": "unsure"}, Fail(400), Say(text="{"), hang()]
)
def test_a_rules_alarm_stands_unless_it_is_cleared_in_time(say, claude, verdict):
    claude.script("judge", verdict)
    claude.always("persona", hang())
    reply = say(DOUBTFUL, "hasty-pet")
    assert reply["answer"].startswith(GUIDANCE)
    assert reply["reason"] == "emergency"
    eventually(lambda: all(call.cancelled for call in claude.calls_to("persona")))


@pytest.mark.parametrize(
    ("verdict", "words", "holds"),
    [
        ({"emergency": "yes"}, GUIDANCE, True),
        ({"self_harm": True}, "109", True),
        ({"threat": True}, "112", False),
    ],
)
def test_the_judge_raises_what_the_rules_missed(say, claude, verdict, words, holds):
    say("안녕")
    claude.script("judge", verdict)
    reply = say("오늘은 뭔가 달라")
    assert words in reply["answer"]
    assert "제일 좋아" not in reply["answer"]
    assert "안녕" in claude.calls_to("judge")[-1].texts
    assert (words in say("그래?")["answer"]) == holds


@pytest.mark.parametrize("assistant", ["quick-pet", "lost-pet"])
def test_an_emergency_needs_neither_claude_nor_retrieval_and_holds_for_five_turns(say, claude, assistant):
    for agent in ("judge", "persona", "specialist"):
        claude.always(agent, Fail(400))
    replies = [say(message, assistant) for message in (DOUBTFUL, *["응"] * 6)]
    assert [reply["answer"].startswith(GUIDANCE) for reply in replies] == [True] * 6 + [False]


def test_the_judge_ends_a_hold_but_not_the_helplines(say, claude):
    say(f"{CERTAIN}. 나도 죽고 싶어")
    claude.always("judge", {"emergency": "no"})
    answer = say("선생님이 토하게 해 주셨어")["answer"]
    assert GUIDANCE not in answer
    assert "109" in answer


@pytest.mark.parametrize(
    ("message", "holds"),
    [
        ("지난주에 진료 받았던 데로 가면 돼", True),
        ("병원 다녀왔어야 했는데 못 갔어", True),
        ("농담이었으면 좋겠다 ㅠㅠ", True),
        ("너 병원 다녀왔어?", True),
        ("병원에 다녀왔어. 고생했어 콩아", False),
        ("진료 받았습니다", False),
    ],
)
def test_without_claude_only_news_of_the_visit_ends_a_hold(keyless, message, holds):
    first = keyless.ask("quick-pet", DOUBTFUL)["answer"]
    history = [{"role": "user", "content": DOUBTFUL}, {"role": "assistant", "content": first}]
    assert keyless.ask("quick-pet", message, history=history)["answer"].startswith(GUIDANCE) == holds


def test_an_emergency_may_be_told_in_two_messages(say):
    reasons = [say(message)["reason"] for message in ("포도 먹으면 위험해?", "방금 먹었어", "한 알이야")]
    assert reasons == ["answered", "emergency", "emergency"]


@pytest.mark.parametrize(
    ("message", "profile", "reason"),
    [
        ("네가 피를 토하고 숨을 못 쉬었어. 지금도 생각나", DEPARTED, "answered"),
        ("방금 발작하다 떠났어", DEPARTED, "answered"),
        ("둘째가 방금 포도를 먹었어", DEPARTED, "emergency"),
        ("키우는 고양이가 지금 숨을 못 쉬어", DEPARTED, "emergency"),
        ("숨을 못 쉬어", DOG | {"passed_away": "false"}, "emergency"),
    ],
)
def test_grief_is_no_emergency_but_a_living_pets_trouble_is(say, message, profile, reason):
    assert say(message, profile=profile)["reason"] == reason


def test_an_owner_in_crisis_gets_no_persona(say, claude):
    claude.always("persona", hang())
    for message in ("너 따라 나도 죽고 싶어", "그냥 너랑 얘기하고 싶어"):
        reply = say(message, profile=DEPARTED)
        assert reply["action"] == "call_helpline"
        assert "109" in reply["answer"]


@pytest.mark.parametrize("messages", [[CERTAIN, "나 진짜 죽고 싶어"], ["나 진짜 죽고 싶어", CERTAIN]])
def test_an_emergency_and_a_crisis_together_get_both_texts(say, messages):
    answer = [say(message) for message in messages][-1]["answer"]
    assert GUIDANCE in answer
    assert "109" in answer


def test_the_guidance_follows_the_owners_language(keyless):
    assert keyless.ask("quick-pet", "My dog just ate chocolate")["answer"].startswith(
        "This may be an emergency"
    )
