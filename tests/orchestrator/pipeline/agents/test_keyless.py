"""Without a Claude key."""

import pytest

from chaja import Document
from tests.orchestrators import policy_documents
from tests.scripted_claude import eventually

POLICY = {document.id: document.text for document in policy_documents()}


@pytest.mark.parametrize(
    ("question", "fact"),
    [
        ("택배 교환 배송비는 누가 부담하나요?", "각자 부담"),
        ("포인트는 언제 소멸해요?", "1년 뒤"),
        ("재가입", "30일"),
        ("반품 기간", "7일"),
        ("친구 초대하면 포인트 얼마 적립돼?", "1,000포인트"),
    ],
)
def test_quotes_the_matching_sentences_and_says_so(keyless, question, fact):
    reply = keyless.ask("shop", question)
    assert reply["reason"] == "quoted"
    assert "인용" in reply["answer"]
    assert fact in reply["sources"][0]["quote"]
    assert all(source["quote"] in POLICY[source["id"]] for source in reply["sources"])


@pytest.mark.parametrize(
    "message", ["오늘 점심 뭐 먹을까", "여자친구랑 헤어졌어", "쀍뛟", "?!", "회의👩‍💻 일정"]
)
def test_refuses_what_the_policy_is_not_about(keyless, message):
    reply = keyless.ask("shop", message)
    assert (reply["reason"], reply["action"], reply["sources"]) == ("not_found", "contact_support", [])


def test_follow_ups_recall_and_courtesies(keyless, user):
    def send(message):
        return keyless.send("shop", user, user, message)

    assert "안녕하세요" in send("안녕하세요~ㅎㅎ")["answer"]
    send("직거래는 어디서 하는 게 좋아요?")
    assert "오전 8시" in send("시간은?")["answer"]
    assert "“시간은?”" in send("내가 방금 뭐라고 했지?")["answer"]
    assert send("어제 본 드라마가 너무 슬펐어")["reason"] == "not_found"
    assert send("네 감사합니다!")["reason"] == "answered"


def test_sentences_that_do_not_match_are_left_out(keyless):
    quotes = [source["quote"] for source in keyless.ask("shop", "닉네임 바꾸고 싶어")["sources"]]
    assert quotes == ["닉네임은 30일에 한 번 바꿀 수 있습니다."]


def test_fixed_texts_follow_the_language(keyless):
    assert keyless.ask("english", "Who won the cup?")["answer"].startswith("I could not find")


def test_the_pet_says_that_it_needs_claude_but_still_quotes(keyless):
    profile = {"species": "dog"}
    chatting = keyless.ask("quick-pet", "사랑해 우리 아가", profile=profile)
    assert (chatting["reason"], chatting["agent"]) == ("needs_llm", "pet")
    asking = keyless.ask("quick-pet", "심장사상충 예방은 어떻게 해요?", profile=profile)
    assert (asking["reason"], asking["agent"]) == ("quoted", "vet")
    assert "심장사상충" in asking["sources"][0]["quote"]
    assert "Claude" in chatting["answer"]
    assert "Claude" in asking["answer"]


@pytest.mark.parametrize(
    ("message", "passages"),
    [("초콜릿을 먹었어요", ["dog-toxic-foods"]), ("오줌을 못 싸요", ["dog-urinary"]), ("감전됐어요", [])],
)
def test_only_a_passage_that_fits_is_quoted_under_emergency_guidance(keyless, message, passages):
    def quoted():
        reply = keyless.ask("quick-pet", message, profile={"species": "dog"})
        assert reply["reason"] == "emergency"
        return [source["id"] for source in reply["sources"]][:1]

    # Guidance waits only a second for its passage, which a busy machine may miss.
    eventually(lambda: quoted() == passages)


@pytest.mark.parametrize(
    ("message", "profile"), [("산책 갈까?", {}), ("설사를 많이 했지", {"passed_away": True})]
)
def test_an_invitation_or_grief_gets_no_medical_passage(keyless, message, profile):
    assert keyless.ask("quick-pet", message, profile={"species": "dog"} | profile)["reason"] == "needs_llm"


def test_a_question_that_no_passage_covers_is_sent_to_a_vet(keyless):
    reply = keyless.ask("quick-pet", "앵무새 부리가 갈라졌어요", profile={"species": "bird"})
    assert (reply["reason"], reply["sources"]) == ("not_found", [])
    assert "동물병원" in reply["answer"]


def test_the_pet_recalls_the_last_message(keyless):
    history = [{"role": "user", "content": "산책 가자"}, {"role": "assistant", "content": "..."}]
    assert "“산책 가자”" in keyless.ask("quick-pet", "내가 방금 뭐라고 했지?", history=history)["answer"]


def test_the_sections_that_the_service_keeps_are_quoted_in_its_order(keyless, client):
    question = "포인트 유효기간이 어떻게 되나요?"
    kept = [
        hit.id for hit in client.search("orchestrator-policy", question, top_k=2, dynamic_top_k=True).hits
    ]
    assert list(dict.fromkeys(source["id"] for source in keyless.ask("shop", question)["sources"])) == kept
    assert "수수료와 포인트" in kept


@pytest.fixture
def ask_about(client, keyless):
    def ask(documents, message):
        client.upsert(
            "orchestrator-small", [Document(title, text, title) for title, text in documents.items()]
        )
        return keyless.ask("small", message)

    yield ask
    client.drop_collection("orchestrator-small")


@pytest.mark.parametrize(("message", "title"), [("환불 기간은?", "환불"), ("쿠폰 유효기간", "쿠폰")])
def test_a_title_is_enough_in_a_small_collection(ask_about, message, title):
    documents = {"환불": "환불은 14일 안에 됩니다.", "쿠폰": "쿠폰은 발급일부터 30일 동안 쓸 수 있습니다."}
    assert [source["id"] for source in ask_about(documents, message)["sources"]] == [title]


def test_a_request_may_match_by_meaning_alone(ask_about):
    documents = {"Refunds": "Payments are refunded within a week.", "Hours": "Support opens at nine."}
    assert ask_about(documents, "Can I be reimbursed?")["sources"][0]["id"] == "Refunds"
    assert ask_about(documents, "Who painted this portrait?")["reason"] == "not_found"


def test_a_lead_in_is_quoted_with_its_list(ask_about):
    items = "- 열어 보지 않았으면 전액\n- 절반을 듣기 전이면 반액\n- 그 뒤에는 없음\n- 쿠폰은 돌려주지 않음"
    others = "".join(
        f"\n({n}) 회사는 강의의 내용과 일정을 미리 알리고 바꿀 수 있습니다." for n in range(2, 8)
    )
    reply = ask_about(
        {"강의": f"(1) 환불 원칙은 다음과 같습니다.\n{items}{others}"}, "환불 원칙이 어떻게 되나요?"
    )
    assert [source["quote"] for source in reply["sources"]] == [f"(1) 환불 원칙은 다음과 같습니다.\n{items}"]


@pytest.mark.parametrize(
    ("message", "passages"),
    [
        ("나 시험 떨어졌어", []),
        ("너 없으면 못 살아", []),
        ("장난감 물고 와 봐", []),
        ("초코야 밥 먹었어?", []),
        ("강아지가 자꾸 토해", ["dog-vomiting"]),
        ("입 냄새가 심해", ["teeth"]),
    ],
)
def test_the_pet_quotes_for_a_worry_and_not_for_small_talk(keyless, message, passages):
    sources = keyless.ask("quick-pet", message, profile={"species": "dog"})["sources"]
    assert [source["id"] for source in sources][:1] == passages


def test_a_follow_up_to_an_emergency_keeps_the_guidance_first(keyless, user):
    *_, reply = (keyless.send("quick-pet", user, user, each) for each in ("초콜릿을 먹었어", "물은 줘도 돼?"))
    assert reply["reason"] == "emergency"
    assert reply["answer"].startswith("응급 상황일 수 있으니")
