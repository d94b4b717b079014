"""The released format, with personal data added as that release would have stored it."""

import json
import shutil
import tarfile
from contextlib import closing
from datetime import date
from sqlite3 import connect
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from orchestrator.conversations import tables, turns, unanswered
from orchestrator.conversations.store import MIGRATIONS
from orchestrator.desk import review
from orchestrator.settings import Settings
from service_kit.database import open_database
from tests.fixtures.make import FOLDER, USER
from tests.orchestrators import running_orchestrator
from tests.scripted_claude import eventually

PHONE = "010-9876-5432"
ANSWER = f"{PHONE}, me@example.com 확인. 문의: 02-123-4567"


@pytest.fixture(params=["sqlite", "postgresql"])
def released(request, tmp_path):
    with tarfile.open(FOLDER / "0.1.tar.gz") as archive:
        archive.extractall(tmp_path / "fixture", filter="data")
    shutil.copytree(next(tmp_path.rglob("conversations.sqlite3")).parent, tmp_path / "data/conversations")
    path = tmp_path / "data/conversations/conversations.sqlite3"
    with closing(connect(path)) as database, database:
        database.execute(
            "UPDATE conversation_turns SET message = ?, reply = json_set(reply, '$.answer', ?) "
            "WHERE position = 1",
            (f"연락은 {PHONE}, me@example.com", ANSWER),
        )
        database.execute("UPDATE conversations SET summary = ?", (f"번호는 {PHONE}",))
        database.execute("UPDATE unanswered_questions SET question = ?", (f"{PHONE} 조회돼요?",))
    if request.param == "sqlite":
        return Settings(data_dir=tmp_path / "data")

    settings = Settings(data_dir=tmp_path / "replica", database_url=request.getfixturevalue("database_url"))
    (tmp_path / "first").mkdir()
    shutil.copy(MIGRATIONS / "v1.py", tmp_path / "first")
    with (
        open_database(settings, "conversations", tmp_path / "first") as target,
        target.write() as connection,
        closing(connect(path)) as source,
    ):
        for name in ("conversations", "conversation_turns", "unanswered_questions"):
            table = sa.Table(name, sa.MetaData(), autoload_with=connection)
            connection.execute(table.insert().values(source.execute(f"SELECT * FROM {name}").fetchall()))
    return settings


def test_format_1_opens_whole(released):
    with open_database(released, "conversations", MIGRATIONS) as database, database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "conversations_format"})
        assert compare_metadata(context, tables.metadata) == []

        ((conversation, stored),) = turns.read_all_of(connection, USER)
        before = json.loads((FOLDER / "0.1.json").read_text())["user"]["conversations"][0]["messages"]
        expected = [each["content"] for each in before]
        expected[2:4] = [f"연락은 {PHONE}, me@example.com", ANSWER]
        assert [text for turn in stored for text in (turn.message, turn.reply.answer)] == expected
        assert conversation.summary == f"번호는 {PHONE}"
        assert [question for _, question, _ in unanswered.asked_by(connection, USER)] == [
            f"{PHONE} 조회돼요?"
        ]

        (line,), _ = review.list_conversations(
            connection, review.TurnFilter("shop", reason="answered"), None, 5
        )
        day = date.fromisoformat(before[0]["created_at"][:10])
        (figures,) = review.daily(connection, "shop", day, day, ZoneInfo("UTC"))
        assert (line.reasons, figures.replies, figures.answered) == ({"answered": 3}, 3, 3)


@pytest.mark.parametrize("released", ["sqlite"], indirect=True)
def test_what_format_1_kept_in_clear_reaches_neither_claude_nor_a_list_nor_an_export(
    released, embed_service, assistant_files, claude
):
    assistants = [assistant_files["shop"]]
    with running_orchestrator(released.data_dir, embed_service.target, assistants, claude=claude) as chat:
        (listed,) = chat.http.get("/v1/assistants/shop/unanswered").json()["questions"]
        assert listed["question"] == "[전화번호] 조회돼요?"
        assert chat.http.delete(f"/v1/assistants/shop/unanswered/{listed['id']}").is_success
        assert chat.http.get("/v1/assistants/shop/unanswered").json()["questions"] == []

        exported, conversations = (
            chat.http.get(f"/v1/assistants/shop/{each}").text for each in ("export", "conversations")
        )
        assert "연락은 [전화번호], [이메일]" in exported
        assert PHONE not in exported + conversations

        for _ in range(3):
            chat.send("shop", "c", USER, "택배 배송비는 누가 내나요?")
        eventually(lambda: claude.calls_to("summary"))
    sent = [str(call.body) for call in claude.calls]
    assert "[전화번호], [이메일] 확인. 문의: 02-123-4567" in sent[0]
    assert not any(PHONE in each for each in sent)
