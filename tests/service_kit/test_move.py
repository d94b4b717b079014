from datetime import UTC, datetime

import psycopg
import pytest

from service_kit import move
from service_kit.errors import StartupError


@pytest.fixture
def postgres(database_url):
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        yield connection


@pytest.fixture
def run(open_notes, tmp_path, migrations, database_url):
    with open_notes() as database, database.write() as connection:
        rows = [(number, f"메모 {number}") for number in range(2, 500)]
        connection.exec_driver_sql("INSERT INTO notes VALUES (?, ?)", rows)
        connection.exec_driver_sql("INSERT INTO marks VALUES (7, x'00ff', 1, 0.1, '2027-01-04 09:30:00')")
    # A zone other than UTC, to show that times keep their meaning.
    url = f"{database_url}?options=-ctimezone%3DAsia/Seoul"
    settings = {"data_dir": tmp_path, "database_url": url}
    return lambda **more: move.move(move.MoveSettings(**settings, **more), "notes", migrations)


def tables(postgres):
    return postgres.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()


def test_every_table_moves_once(run, postgres):
    assert run(dry_run=True) == "ready to move"
    assert not tables(postgres)
    assert run() == "copied and verified 500 rows"
    mark = (7, b"\x00\xff", True, 0.1, datetime(2027, 1, 4, 9, 30, tzinfo=UTC))
    assert postgres.execute("SELECT * FROM marks").fetchall() == [mark]
    assert "already holds exactly this data" in run()

    assert postgres.execute("INSERT INTO notes (text) VALUES ('new') RETURNING id").fetchone() == (500,)
    with pytest.raises(StartupError, match="already holds other notes data"):
        run()
    assert postgres.execute("SELECT count(*) FROM notes").fetchone() == (500,)


def test_a_copy_that_differs_leaves_nothing_and_can_be_repeated(run, postgres):
    postgres.execute("""
        CREATE FUNCTION spoil() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
            IF to_regclass('marks') IS NOT NULL THEN
                CREATE OR REPLACE RULE lose AS ON INSERT TO marks DO INSTEAD NOTHING;
            END IF;
        END $$;
        CREATE EVENT TRIGGER spoil ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION spoil()
    """)
    with pytest.raises(StartupError, match="the copy of marks differs"):
        run()
    assert not tables(postgres)
    postgres.execute("DROP EVENT TRIGGER spoil")
    assert run() == "copied and verified 500 rows"


def test_a_store_in_use_is_not_moved(run, postgres, open_notes):
    with open_notes(), pytest.raises(StartupError, match="another process is using"):
        run()
