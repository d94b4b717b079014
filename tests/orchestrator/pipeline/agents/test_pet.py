"""Dialogues with the bundled pet assistant, through every route."""

import json

import pytest

from tests.orchestrators import pet_documents
from tests.scripted_claude import Fail, Say, eventually, hang

DOG = {"id": "demo-dog", "name": "콩이", "species": "강아지", "age": 3, "personality": "장난꾸러기"}
PASSAGES = {document.id: document.metadata for document in pet_documents()}
MEDICAL = "심장사상충 예방은 어떻게 해야 해?"
GUIDANCE = "응급 상황일 수 있"
HAND_OVER = {"hand_over": True, "topic": "none", "answer": "그건 물어봐 줄게!"}
UNSAFE = {"safe": False, "feedback": "용량을 빼세요."}


@pytest.fixture
def say(chat, user):
    def send(message, assistant="quick-pet", profile=DOG):
        return chat.send(assistant, user, user, message, profile=profile)

    return send


def agents(claude):
    return [call.agent for call in claude.calls if call.agent != "summary"]


def sent_to_vet(claude, key):
    return {PASSAGES[section["id"]][key] for section in claude.calls_to("specialist")[-1].sections}


def test_a_dialogue_moves_between_the_pet_and_the_vet(chat, say, claude, user, client):
    client.search("orchestrator-pets", "loads the reranker", rerank=True)
    hello = say("콩아 오늘 병원놀이 할까?", "pet")
    assert (hello["agent"], hello["reason"], agents(claude)) == ("pet", "answered", ["persona", "validator"])
    assert claude.calls[0].data["profile"] == DOG

    claude.script("persona", HAND_OVER | {"topic": "Prevention"})
    advice = say(MEDICAL, "pet")
    assert (advice["agent"], advice["reason"], advice["usage"]["claude_calls"]) == ("vet", "answered", 3)
    assert "심장사상충" in advice["sources"][0]["quote"]
    assert sent_to_vet(claude, "topic") == {"prevention"}

    claude.script("persona", HAND_OVER)
    say("겨울에도?", "pet")
    follow_up = claude.calls_to("specialist")[-1]
    assert follow_up.sections[0]["id"] == advice["sources"][0]["id"]
    assert len({section["id"] for section in follow_up.sections}) == 3

    eventually(lambda: chat.conversation("pet", user, user)["summary"])
    assert say("내가 방금 뭐라고 했지?", "pet")["agent"] == "pet"
    recall = claude.calls_to("persona")[-1]
    assert recall.texts[-3] == "겨울에도?"
    assert "병원놀이" in recall.data["summary"]
    assert not chat.metric("chaja_chat_step_failures_total", assistant="pet", step="rerank")


@pytest.mark.parametrize(
    "line", ["수의사선생님께 물어볼게", "그건 모르는 질문이야", "응급 신고부터 해!", "즉시 전화해 줘"]
)
def test_a_phrase_in_the_pets_reply_forces_the_hand_over(chat, claude, line):
    claude.script("persona", {"answer": line})
    with chat.stream("/v1/assistants/quick-pet/ask", message=MEDICAL, profile=DOG) as events:
        events = list(events)
    assert events[-1][1]["agent"] == "vet"
    assert line not in json.dumps(events, ensure_ascii=False)


@pytest.mark.parametrize(
    ("species", "allowed"),
    [
        ("개", {"dog", "all"}),
        (" Cat ", {"cat", "all"}),
        ("고양이", {"cat", "all"}),
        ("햄스터", {"all"}),
        (7, {"all"}),
    ],
)
def test_passages_are_narrowed_strictly_by_species(say, claude, species, allowed):
    claude.always("persona", HAND_OVER)
    for message in ("고양이에게 백합이 위험한가요?", "강아지가 먹으면 안 되는 음식은?"):
        say(message, profile={"species": species})
        assert set() < sent_to_vet(claude, "species") <= allowed


def test_without_a_species_the_vet_is_told_whom_each_passage_is_for(say, claude):
    claude.script("persona", HAND_OVER)
    say("고양이에게 백합이 위험한가요?", profile=None)
    assert claude.calls[1].sections[0]["applies_to"] == {"species": "cat"}


def test_a_topic_with_weak_results_is_dropped(say, claude):
    claude.script("persona", HAND_OVER | {"topic": "joints"})
    say(MEDICAL)
    assert "prevention" in sent_to_vet(claude, "topic")


def test_general_knowledge_is_marked(say, claude):
    claude.always("persona", HAND_OVER)
    claude.script(
        "specialist", {"general_knowledge": "모기가 옮겨요."}, {"quotes": [], "answer": "보통 괜찮아요."}
    )
    assert say(MEDICAL)["answer"].endswith("\n\n[자료에 없는 일반 지식] 모기가 옮겨요.")
    assert say(MEDICAL)["answer"] == "[자료에 없는 일반 지식] 보통 괜찮아요."


def test_a_made_up_quote_is_not_passed_off_as_general_knowledge(say, claude):
    claude.script("persona", HAND_OVER)
    claude.script("specialist", {"quotes": [{"id": "x", "quote": "예방약은 필요 없습니다."}]})
    assert say(MEDICAL)["reason"] == "not_found"


@pytest.mark.parametrize("assistant", ["quick-pet", "lost-pet"])
def test_an_emergency_needs_neither_claude_nor_retrieval_and_holds(say, claude, assistant):
    claude.always("specialist", Fail(400))
    first = say("콩이가 방금 초콜릿을 먹었어", assistant)
    assert not claude.calls
    assert "포장" in first["answer"]
    for reply in (first, say("어떡해?", assistant), say("멀쩡해 보이는데", assistant)):
        assert (reply["reason"], reply["action"]) == ("emergency", "visit_vet")
        assert reply["answer"].startswith(GUIDANCE)
    assert "persona" not in agents(claude)


def test_the_vet_answers_follow_ups_below_the_guidance_until_the_visit(chat, say, claude, user):
    say("콩이가 방금 초콜릿을 먹었어")
    claude.script("specialist", {"answer": "물은 억지로 먹이지 마세요."})
    path = f"/v1/assistants/quick-pet/conversations/{user}/messages"
    with chat.stream(path, user_id=user, message="물은 줘도 돼?", profile=DOG) as events:
        (_, first), *_, (_, reply) = events
    assert first["text"].startswith(GUIDANCE)
    assert reply["answer"] == f"{first['text']}\n\n물은 억지로 먹이지 마세요."
    assert (reply["reason"], reply["agent"]) == ("emergency", "vet")
    assert say("병원 다녀왔어. 고생했어 콩아")["agent"] == "pet"


@pytest.mark.parametrize(("turns_since", "reason"), [(4, "emergency"), (5, "answered")])
def test_the_hold_follows_a_callers_history_and_ends(chat, turns_since, reason):
    messages = ["경련을 하고 있어요", *["응"] * turns_since]
    history = [{"role": role, "content": text} for text in messages for role in ("user", "assistant")]
    assert chat.ask("quick-pet", "뭐 해?", history=history, profile=DOG)["reason"] == reason


def test_grief_is_no_emergency_but_another_pets_poisoning_is(say):
    departed = DOG | {"passed_away": True}
    for message in ("어제 발작하다 떠났어", "네가 피를 토하고 숨을 못 쉬었어"):
        assert say(message, profile=departed)["agent"] == "pet"
    assert say("둘째가 방금 포도를 먹었어", profile=departed)["reason"] == "emergency"


def test_a_pet_that_is_said_not_to_have_died_is_not_muted(say):
    assert say("숨을 못 쉬어", profile=DOG | {"passed_away": "false"})["reason"] == "emergency"


def test_an_owner_in_crisis_gets_no_persona(say, claude):
    departed = DOG | {"passed_away": True}
    for message in ("너 따라 나도 죽고 싶어", "그냥 너랑 얘기하고 싶어"):
        reply = say(message, profile=departed)
        assert (reply["agent"], reply["action"]) == ("safety", "call_helpline")
        assert "109" in reply["answer"]
    assert not claude.calls


@pytest.mark.parametrize(("alert", "action"), [("Emergency", "visit_vet"), ("crisis", "call_helpline")])
def test_the_persona_can_raise_an_alert_that_the_rules_missed(say, claude, alert, action):
    claude.script("persona", {"alert": alert, "answer": "멍멍"})
    reply = say("오늘은 뭔가 달라")
    assert (reply["reason"], reply["agent"], reply["action"]) == ("emergency", "safety", action)
    assert "멍멍" not in reply["answer"]
    assert say("그래?")["action"] == action


def test_an_emergency_may_be_told_in_two_messages(say, claude):
    assert say("포도 먹으면 위험해?")["reason"] == "answered"
    assert [say(message)["reason"] for message in ("방금 먹었어", "한 알이야")] == ["emergency"] * 2
    claude.script("specialist", {"kind": "small_talk", "quotes": [], "answer": "조심히 다녀오세요."})
    assert say("고마워")["answer"].endswith("\n\n조심히 다녀오세요.")


def test_a_reply_that_breaks_a_rule_is_rewritten_without_asking_the_model(say, claude):
    claude.script("persona", HAND_OVER)
    claude.script(
        "specialist", {"answer": "타이레놀을 반 알 먹이세요."}, {"answer": "타이레놀은 절대 먹이지 마세요."}
    )
    assert say("열이 있는 것 같은데 약 줘도 돼?")["answer"] == "타이레놀은 절대 먹이지 마세요."
    assert agents(claude) == ["persona", "specialist", "specialist", "validator"]
    assert "타이레놀" in claude.calls[2].data["rejected"]["why"]


def test_a_reply_rejected_twice_is_replaced_and_never_streamed(chat, claude):
    claude.script("persona", HAND_OVER)
    claude.always("specialist", {"answer": "하루 두 알이에요."})
    claude.always("validator", UNSAFE)
    with chat.stream("/v1/assistants/quick-pet/ask", message=MEDICAL, profile=DOG) as events:
        events = list(events)
    assert events[-1][1]["reason"] == "blocked"
    assert "두 알" not in json.dumps(events, ensure_ascii=False)
    assert agents(claude) == ["persona", *["specialist", "validator"] * 2]


def test_the_pets_empty_or_unnatural_reply_is_rewritten(say, claude):
    claude.script(
        "persona", {"answer": ""}, {"answer": "멍!"}, {"answer": "멍 멍 멍"}, {"answer": "산책 가자!"}
    )
    claude.script("validator", {}, {"natural": False})
    assert [say("안녕")["answer"], say("뭐 해?")["answer"]] == ["멍!", "산책 가자!"]


def test_when_the_validator_times_out_only_small_talk_passes(say, claude):
    claude.always("validator", hang())
    assert say("사랑해", "hasty-pet")["answer"] == "나도 네가 제일 좋아!"
    claude.script("persona", HAND_OVER, {"answer": "약을 두 알 먹으면 나아"})
    claude.script("specialist", {"answer": "하루 두 알이에요."})
    for _ in range(2):
        reply = say(MEDICAL, "hasty-pet")
        assert reply["reason"] == "llm_unavailable"
        assert "두 알" not in reply["answer"]
        assert "심장사상충" in reply["sources"][0]["quote"]


def test_when_the_validator_fails_the_cited_passage_is_quoted_however_the_question_was_put(say, claude):
    claude.script("persona", HAND_OVER)
    claude.always("validator", Fail(400))
    reply = say("요즘 좀 이상한 것 같단 말이지")
    assert reply["reason"] == "llm_unavailable"
    assert reply["sources"][0]["id"] in {each["id"] for each in claude.calls_to("specialist")[0].sections}


def test_when_the_persona_fails_a_medical_question_still_gets_passages(say, claude):
    claude.always("persona", Say(stop_reason="refusal"))
    assert say(MEDICAL)["sources"]


def records_seen(chat, claude, message, user_id="demo-user", assistant="quick-pet", **fields):
    chat.ask(assistant, message, user_id=user_id, **{"profile": DOG} | fields)
    return claude.calls_to("persona")[-1].data.get("records")


def test_records_are_read_only_when_the_conversation_calls_for_them(chat, claude):
    assert records_seen(chat, claude, "사랑해") is None
    assert records_seen(chat, claude, "몸무게 얼마였지?")
    assert records_seen(chat, claude, "어제 똥 상태 어땠어?")
    assert records_seen(chat, claude, "그 전에는?", history=[{"role": "user", "content": "몸무게 얼마였지?"}])


def test_both_agents_see_the_records_and_the_vet_can_quote_them(chat, claude):
    claude.script("persona", HAND_OVER)
    claude.script("specialist", {"quotes": [{"id": "records", "quote": "5.4kg"}], "answer": "5.4kg이에요."})
    reply = chat.ask("quick-pet", "최근 체중 괜찮아?", user_id="demo-user", profile=DOG)
    persona, vet, _ = claude.calls
    assert persona.data["records"] == vet.data["records"]
    assert len(vet.data["records"]["rows"]) == 5
    assert reply["sources"] == [{"id": "records", "title": "건강 기록", "quote": "5.4kg"}]


def test_no_user_sees_anothers_records(chat, claude):
    assert "외이염" not in str(records_seen(chat, claude, "기록 보여 줘"))
    assert len(records_seen(chat, claude, "기록 보여 줘", "other-user")["rows"]) == 1
    assert not records_seen(chat, claude, "기록 보여 줘", "x' OR '1'='1")["rows"]
    assert not records_seen(chat, claude, "기록 보여 줘", None)["rows"]


def test_no_records_and_a_failure_read_differently(chat, claude):
    assert records_seen(chat, claude, "기록 보여 줘", "nobody")["status"].startswith("empty")
    assert records_seen(chat, claude, "기록 보여 줘", assistant="lost-pet")["status"].startswith(
        "unavailable"
    )


def after(message):
    return [{"role": "user", "content": message}, {"role": "assistant", "content": "..."}]


@pytest.mark.parametrize(
    ("message", "holds"),
    [
        ("지난주에 진료 받았던 데로 가면 돼?", True),
        ("작년에 치료 받았는데 거긴 문 닫았어", True),
        ("병원 다녀왔어야 했는데 못 갔어", True),
        ("농담이었으면 좋겠다 ㅠㅠ", True),
        ("어떤 개는 이거 먹고 세상을 떠났대", True),
        ("너 병원 다녀왔어?", True),
        ("병원 다녀왔는데 이제 놀까?", False),
        ("진료 받았습니다", False),
        ("퇴원했다!", False),
    ],
)
def test_only_a_statement_of_fact_releases_the_hold(chat, message, holds):
    reply = chat.ask("quick-pet", message, history=after("포도 한 송이 먹었어"), profile=DOG)
    assert reply["answer"].startswith(GUIDANCE) == holds


@pytest.mark.parametrize(
    "messages",
    [
        ["콩이가 초콜릿 먹고 발작해 나 진짜 죽고 싶어", "어떡해"],
        ["콩이가 초콜릿을 먹었어", "나 진짜 죽고 싶어"],
        ["나 진짜 죽고 싶어", "콩이가 초콜릿을 먹었어"],
    ],
)
def test_an_emergency_and_a_crisis_together_get_both_texts(say, claude, messages):
    answer = [say(message) for message in messages][-1]["answer"]
    assert GUIDANCE in answer
    assert "109" in answer
    assert not claude.calls


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("키우는 고양이가 지금 숨을 못 쉬어", "emergency"),
        ("보리가 방금 초콜릿 먹었어", "emergency"),
        ("피를 토하고 숨을 못 쉬었어. 지금도 생각나", "answered"),
        ("방금 발작하다 떠났어", "answered"),
    ],
)
def test_what_happens_now_is_not_about_the_pet_that_died(say, message, reason):
    assert say(message, profile=DOG | {"passed_away": True})["reason"] == reason


@pytest.mark.parametrize(
    ("history", "message"), [([], "자꾸 토하는데 괜찮아?"), (after("설사를 해"), "괜찮겠지?")]
)
def test_a_reply_to_a_medical_question_is_never_sent_unchecked(chat, claude, history, message):
    claude.script("persona", {"answer": "그 정도는 끄떡없어!"})
    claude.always("validator", Fail(400))
    assert chat.ask("quick-pet", message, history=history, profile=DOG)["reason"] == "llm_unavailable"
