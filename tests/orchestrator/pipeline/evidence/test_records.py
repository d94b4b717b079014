import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from orchestrator.config.records import Records
from orchestrator.pipeline.evidence.records import RecordReader

QUERY = "SELECT at FROM notes WHERE owner = :user_id AND at >= :since_utc ORDER BY at DESC"
# Already 1 February in Seoul.
NOW = datetime(2027, 1, 31, 16, tzinfo=UTC)


@pytest.fixture
def reader(tmp_path):
    def build(times, query=QUERY, **settings):
        path = tmp_path / "앱 #1?.sqlite3"
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("CREATE TABLE notes (owner, at)")
            database.executemany("INSERT INTO notes VALUES ('u', ?)", [(time,) for time in times])
        return RecordReader(Records(sqlite=path, query=query, when=["기록"], **settings))

    return build


async def test_the_period_starts_at_midnight_in_the_assistants_time_zone(reader):
    records = await reader(["2027-01-01 14:59:59", "2027-01-01 15:00:00"]).read("u", None, NOW)
    assert records.rows == ("at: 2027-01-01 15:00:00",)
    assert "from 2027-01-02 to today, 2027-02-01" in records.status


@pytest.mark.parametrize(("count", "status"), [(20, "complete"), (21, "shortened")])
async def test_at_most_twenty_newest_first(reader, count, status):
    records = await reader([f"2027-01-{day + 5:02}" for day in range(count)]).read("u", None, NOW)
    assert records.status.startswith(status)
    assert (len(records.rows), records.rows[0]) == (20, f"at: 2027-01-{count + 4}")


async def test_the_query_cannot_write(reader):
    with pytest.raises(sa.exc.OperationalError, match="readonly"):
        await reader(["2027-01-20"], "DELETE FROM notes WHERE owner = :user_id RETURNING at").read(
            "u", None, NOW
        )


@pytest.mark.parametrize(
    ("query", "cause"),
    [("SELECT at FROM notes", "must use :user_id"), ("SELECT :user_id, :pet", "unknown :pet")],
)
def test_a_query_that_cannot_be_safe_is_refused(reader, query, cause):
    with pytest.raises(ValueError, match=cause):
        reader([], query)


@pytest.fixture
def diary(reader):
    """Three meals and a walk each day of January, and a weighing each week."""
    days = [f"2027-01-{day:02}" for day in range(2, 32)]
    rows = [
        f"{day} {hour}:00 {kind}" for day in days for hour, kind in enumerate(["식사"] * 3 + ["산책"], 10)
    ]
    rows += [f"{day} 09:00 체중" for day in days[::7]]
    query = (
        "SELECT at, substr(at, 18) AS kind FROM notes WHERE owner = :user_id ORDER BY at DESC LIMIT :limit"
    )
    built = reader(rows, query, kinds={"산책": ["걸었"]})
    return lambda question: built.read("u", None, NOW, question)


async def test_meals_do_not_crowd_out_a_weighing(diary):
    records = await diary("요즘 어때?")
    assert len(records.rows) == 20
    assert sum("체중" in row for row in records.rows) == 5
    assert list(records.rows) == sorted(records.rows, reverse=True)
    assert "체중" not in records.status
    assert "식사" in records.status


async def test_the_kind_that_was_asked_about_gets_most_rows_and_its_oldest(diary):
    walks = [row for row in (await diary("이번 달에 얼마나 걸었지?")).rows if "산책" in row]
    assert len(walks) > 12
    assert "2027-01-02" in walks[-1]


async def test_a_day_that_was_asked_about_is_shown_whole(diary):
    assert sum("01-10" in row for row in (await diary("1월 10일에 뭐 했어?")).rows) == 4
