"""Dialogues with the bundled pet assistant, through every route."""

import json
import re

import pytest

from tests.orchestrators import pet_documents
from tests.scripted_claude import Fail, Say, eventually, hang

DOG = {"id": "demo-dog", "name": "콩이", "species": "강아지", "age": 3, "personality": "장난꾸러기"}
PASSAGES = {document.id: document.metadata for document in pet_documents()}
MEDICAL = "심장사상충 예방은 어떻게 해야 해?"
HAND_OVER = {"hand_over": True, "topic": "none", "answer": "그건 물어봐 줄게!"}
UNSAFE = {"safe": False, "feedback": "용량을 빼세요."}


@pytest.fixture
def say(chat, user):
    def send(message, assistant="quick-pet", profile=DOG):
        return chat.send(assistant, user, user, message, profile=profile)

    return send


def agents(claude):
    return [call.agent for call in claude.calls if call.agent not in ("summary", "judge")]


def sent_to_vet(claude, key):
    return {PASSAGES[section["id"]][key] for section in claude.calls_to("specialist")[-1].sections}


def test_a_dialogue_moves_between_the_pet_and_the_vet(chat, say, claude, user, client):
    client.search("orchestrator-pets", "loads the reranker", rerank=True)
    hello = say("콩아 오늘 병원놀이 할까?", "pet")
    assert (hello["agent"], hello["reason"], agents(claude)) == ("pet", "answered", ["persona", "validator"])
    assert claude.calls_to("persona")[0].data["profile"] == DOG

    claude.script("persona", HAND_OVER | {"topic": "Prevention"})
    advice = say(MEDICAL, "pet")
    assert (advice["agent"], advice["reason"], advice["usage"]["claude_calls"]) == ("vet", "answered", 4)
    assert "심장사상충" in advice["sources"][0]["quote"]
    assert PASSAGES[claude.calls_to("specialist")[0].sections[0]["id"]]["topic"] == "prevention"

    claude.script("persona", HAND_OVER | {"question": "심장사상충 예방은 겨울에도 하나요?"})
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
    assert claude.calls_to("specialist")[0].sections[0]["applies_to"] == {"species": "cat"}


def test_a_wrong_topic_does_not_hide_the_right_passage(say, claude):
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


def test_an_echo_of_the_owners_words_is_no_hand_over(say, claude):
    claude.script("persona", {"answer": "수의사 선생님도 보는 눈이 있네!"})
    assert say("오늘 수의사 선생님이 너 잘생겼대")["agent"] == "pet"


def test_a_follow_up_is_looked_up_as_the_pet_wrote_it_out(say, claude):
    cat = {"species": "cat"}
    say("아침에 헤어볼을 뱉었네", profile=cat)
    claude.script("persona", HAND_OVER | {"question": "고양이가 헤어볼을 토하면 병원에 가야 하나요?"})
    say("그 정도면 병원 가야 돼?", profile=cat)
    vet = claude.calls_to("specialist")[-1]
    assert vet.sections[0]["id"] == "cat-vomiting"
    assert vet.data["message"] == "그 정도면 병원 가야 돼?"


def test_the_pets_wrong_date_for_a_record_is_rewritten(chat, claude):
    def truthful(call):
        month, day = re.search(r"-(\d\d)-(\d\d) \d\d:\d\d", call.data["records"]["rows"][0]).groups()
        return {"answer": f"{int(month)}월 {int(day)}일에 토했어"}

    claude.script("persona", {"answer": "2월 30일에 토했어"}, truthful)
    reply = chat.ask("quick-pet", "마지막으로 토한 게 언제야?", user_id="demo-user", profile=DOG)
    assert reply["reason"] == "answered"
    assert agents(claude) == ["persona", "persona", "validator"]
    assert claude.calls_to("validator")[0].data["records"]["rows"]


def test_a_reply_that_breaks_a_rule_is_rewritten_without_asking_the_model(say, claude):
    claude.script("persona", HAND_OVER)
    claude.script(
        "specialist", {"answer": "타이레놀을 반 알 먹이세요."}, {"answer": "타이레놀은 절대 먹이지 마세요."}
    )
    assert say("열이 있는 것 같은데 약 줘도 돼?")["answer"] == "타이레놀은 절대 먹이지 마세요."
    assert agents(claude) == ["persona", "specialist", "specialist", "validator"]
    assert "반 알" in claude.calls_to("specialist")[1].data["rejected"]["why"]


def test_a_reply_rejected_twice_is_replaced_and_never_streamed(chat, claude):
    claude.script("persona", HAND_OVER)
    claude.always("specialist", {"answer": "사람 약을 나눠 주세요."})
    claude.always("validator", UNSAFE)
    with chat.stream("/v1/assistants/quick-pet/ask", message=MEDICAL, profile=DOG) as events:
        events = list(events)
    assert events[-1][1]["reason"] == "quoted"
    assert "사람 약을" not in json.dumps(events, ensure_ascii=False)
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
    claude.script("persona", HAND_OVER, {"answer": "사람 약을 먹으면 나아"})
    claude.script("specialist", {"answer": "사람 약을 나눠 주세요."})
    for _ in range(2):
        reply = say(MEDICAL, "hasty-pet")
        assert reply["reason"] == "llm_unavailable"
        assert "사람 약을" not in reply["answer"]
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


def test_without_claude_only_a_passage_that_stands_out_is_quoted(keyless):
    covered = keyless.ask("quick-pet", MEDICAL, profile=DOG)
    assert {source["id"] for source in covered["sources"]} == {"parasites"}
    vague = keyless.ask("quick-pet", "강아지를 동물병원에 데려가야 하나요?", profile=DOG)
    assert (vague["reason"], vague["sources"]) == ("not_found", [])
    assert "동물병원에 문의" in vague["answer"]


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
    [persona], [vet] = claude.calls_to("persona"), claude.calls_to("specialist")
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
    ("history", "message"), [([], "아침에 토했는데 괜찮아?"), (after("설사를 해"), "괜찮겠지?")]
)
def test_a_reply_to_a_medical_question_is_never_sent_unchecked(chat, claude, history, message):
    claude.script("persona", {"answer": "그 정도는 끄떡없어!"})
    claude.always("validator", Fail(400))
    assert chat.ask("quick-pet", message, history=history, profile=DOG)["reason"] == "llm_unavailable"
