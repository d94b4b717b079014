from tests.orchestrator.desk.setting import NOT_FOUND, get

PATH = "/v1/assistants/taught/unanswered"


def fail_at(desk, claude, question, **fields):
    claude.always("specialist", NOT_FOUND)
    desk.ask("taught", question, **fields)
    claude.reset()
    return next(each["id"] for each in get(desk, PATH)["questions"] if each["question"] == question)


def test_like_questions_are_grouped_most_asked_first(desk, claude):
    claude.always("specialist", NOT_FOUND)
    abroad = ["해외 배송 되나요?", "해외 배송도 되나요", "해외로 배송 되나요?"]
    for question in (
        *abroad,
        "세금계산서 발행해 주세요",
        "세금계산서 발행해 주세요",
        "다크 모드는 어디서 켜요?",
    ):
        desk.ask("grouped", question)
    groups = get(desk, "/v1/assistants/grouped/unanswered/groups")["groups"]
    assert [each["count"] for each in groups] == [3, 2, 1]
    assert get(desk, "/v1/assistants/grouped/unanswered/groups", limit=2)["not_shown"] == 3
    assert {each["question"] for each in groups[0]["questions"]} == set(abroad)


def test_a_picked_section_answers_at_once_and_keeps_the_question_when_its_asker_goes(desk, claude, user):
    question = "얼굴 보고 바꾸고 싶은데요"
    body = {"ids": [fail_at(desk, claude, question, user_id=user)], "section_id": "직거래"}
    assert desk.http.post(f"{PATH}/pick", json=body | {"section_id": "없음"}).status_code == 404
    lesson = desk.http.post(f"{PATH}/pick", json=body).raise_for_status().json()
    assert (lesson["reply"]["reason"], lesson["reply"]["cached"]) == ("answered", False)
    assert claude.calls_to("specialist")[0].titles[0] == "직거래"
    assert question not in str(get(desk, PATH))
    desk.http.delete(f"/v1/users/{user}")
    assert get(desk, "/v1/collections/desk-taught/section", id="직거래")["pinned_phrasings"] == [question]


def test_a_written_answer_becomes_a_section_that_can_be_changed_and_removed(desk, claude):
    body = {"ids": [fail_at(desk, claude, "선물 포장 되나요?")], "text": "선물 포장은 제공하지 않습니다."}
    lesson = desk.http.post(f"{PATH}/answer", json=body).raise_for_status().json()
    assert lesson["reply"]["sources"][0]["quote"] == body["text"]

    path, written = "/v1/collections/desk-taught/section", {"id": lesson["section"]["id"]}
    edit = {"title": "선물 포장", "text": "선물 포장은 무료입니다."}
    assert desk.http.put(path, params=written, json=edit).json()["pinned_phrasings"] == ["선물 포장 되나요?"]
    assert desk.http.put(path, params={"id": "직거래"}, json=edit).status_code == 409
    assert desk.http.delete(path, params=written).status_code == 204
    assert desk.http.get(path, params=written).status_code == 404


def test_a_written_answer_passes_the_profile_filter(desk, claude):
    question, text = "선물 포장 되나요?", "선물 포장은 제공하지 않습니다."

    def write(assistant, **fields):
        path = f"/v1/assistants/{assistant}/unanswered"
        claude.always("specialist", NOT_FOUND)
        desk.ask(assistant, question)
        claude.reset()
        ids = [each["id"] for each in get(desk, path)["questions"]]
        return desk.http.post(f"{path}/answer", json={"ids": ids, "text": text, **fields}).json()

    shared = write("narrowed")["section"]
    assert desk.ask("narrowed", question, profile={"plan": "gold"})["sources"][0]["id"] == shared["id"]
    assert "metadata.plan" in write("strict")["error"]["message"]
    assert write("strict", metadata={"plan": "gold"})["section"]["id"] != shared["id"]


def test_one_question_is_deleted_also_from_the_files(desk, claude, user):
    kept, gone = fail_at(desk, claude, "남길 질문인가요?"), fail_at(desk, claude, f"지울 질문 {user}")
    assert [desk.http.delete(f"{PATH}/{gone}").status_code for _ in range(2)] == [204, 404]
    assert kept in [each["id"] for each in get(desk, PATH)["questions"]]
    assert not any(user.encode() in each.read_bytes() for each in (desk.data_dir / "conversations").iterdir())
