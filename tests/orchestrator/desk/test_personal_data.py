import sqlite3
from contextlib import closing

from tests.orchestrator.desk.setting import NOT_FOUND, get
from tests.scripted_claude import eventually

NUMBERS = ("010-9876-5432", "900101-1234567", "4111-1111-1111-1111")


def test_numbers_reach_neither_claude_nor_the_disk(desk, claude, user):
    claude.always("specialist", NOT_FOUND)
    message = f"02-123-4567이 안 받아요. 제 정보는 {' '.join(NUMBERS)}, 조회돼요?"
    for key in "aabc":
        desk.send("plain", user, user, message, key=key)
    desk.ask("plain", "조회돼요?", history=[{"role": "user", "content": message}])
    eventually(lambda: desk.conversation("plain", user, user)["summary"])
    files = (desk.data_dir / "conversations").iterdir()
    seen = str([call.body for call in claude.calls]) + str([each.read_bytes() for each in files]) + desk.log
    assert [number for number in NUMBERS if number in seen] == []
    listed = [each["question"] for each in get(desk, f"/v1/users/{user}")["unanswered"]]
    assert listed == ["02-123-4567이 안 받아요. 제 정보는 [전화번호] [주민번호] [카드번호], 조회돼요?"] * 3


def test_retention_deletes_what_is_old_only_where_it_is_set(launch, claude, tmp_path):
    claude.always("specialist", NOT_FOUND)
    with launch(tmp_path) as server:
        server.wait_until_listening()
        for assistant, conversation in (("forgetful", "old"), ("forgetful", "resumed"), ("plain", "old")):
            server.send(assistant, conversation, "u", "오래된 질문인가요?")
        server.send("forgetful", "resumed", "u", "새 질문인가요?")
    with closing(sqlite3.connect(tmp_path / "conversations/conversations.sqlite3")) as database, database:
        database.execute(
            "UPDATE conversation_turns SET created_at = created_at - 31 * 86400 WHERE position = 0"
        )
        database.execute("UPDATE unanswered_questions SET asked_at = 0 WHERE question LIKE '오래된%'")
    with launch(tmp_path) as server:
        server.wait_until_listening()
        eventually(lambda: len(get(server, "/v1/users/u")["conversations"]) == 2)
        data = get(server, "/v1/users/u")
    assert [(each["assistant"], each["id"]) for each in data["conversations"]] == [
        ("forgetful", "resumed"),
        ("plain", "old"),
    ]
    assert [each["question"] for each in data["unanswered"]] == ["오래된 질문인가요?", "새 질문인가요?"]
