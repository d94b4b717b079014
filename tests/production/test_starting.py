"""A service that cannot start says why, and harms nothing."""

import sqlite3
from contextlib import ExitStack, closing

import pytest
import sqlalchemy as sa
from pydantic import ValidationError

from embed_service.storage import tables
from orchestrator.conversations.store import MIGRATIONS
from service_kit.database import open_database
from service_kit.errors import StartupError
from service_kit.settings import ServiceSettings
from tests.production.shop import embedder
from tests.services import free_port

KEY = "a-key-of-enough-characters"
STORES = {"catalog": tables.MIGRATIONS, "conversations": MIGRATIONS}


def test_the_process_ends_with_the_cause_and_no_traceback(tmp_path, embed_service, client):
    taken = embed_service.port
    mistakes = {
        f"{taken}: the port is in use; choose another with --grpc-port": {"port": taken},
        "the port is in use; choose another with --metrics-port": {"metrics_port": taken},
        "another process is using the data folder": {"folder": embed_service.data_dir},
        "listening on 0.0.0.0 needs an API key": {"host": "0.0.0.0"},
        "must be a PEM certificate": {"tls_cert": __file__, "tls_key": __file__},
    }
    with ExitStack() as stack:
        services = [
            stack.enter_context(embedder(**{"folder": tmp_path / str(number)} | settings))
            for number, settings in enumerate(mistakes.values())
        ]
        for cause, service in zip(mistakes, services, strict=True):
            assert service.process.wait(600) in (1, 2)
            assert cause in service.log
            assert "Traceback" not in service.log
    assert client.get_model().dimensions


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "::"}, "needs an API key"),
        ({"host": "localhost.example"}, "needs an API key"),
        ({"host": "0.0.0.0", "read_key": KEY}, "needs an API key"),
        ({"api_key": "hunter2"}, "at least 16"),
        ({"api_key": f"{KEY} "}, "no spaces"),
        ({"api_key": KEY, "read_key": KEY}, "needs a different CHAJA_API_KEY"),
        ({"tls_cert": __file__}, "TLS needs both"),
    ],
)
def test_unsafe_settings_are_refused_without_showing_a_key(settings, cause):
    with pytest.raises(ValidationError, match=cause) as refusal:
        ServiceSettings(**settings)
    assert KEY not in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def opening(folder, name, **settings):
    return open_database(ServiceSettings(data_dir=folder, **settings), name, STORES[name])


@pytest.mark.parametrize("name", STORES)
def test_a_newer_format_is_refused_and_left_alone(tmp_path, name):
    with opening(tmp_path, name):
        path = tmp_path / name / f"{name}.sqlite3"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"UPDATE {name}_format SET version_num = version_num + 1")
    before = path.read_bytes()
    with pytest.raises(StartupError, match="newer than this release"), opening(tmp_path, name):
        pass
    assert path.read_bytes() == before


def test_a_damaged_catalog_is_named_and_left_alone(tmp_path):
    (tmp_path / "catalog").mkdir()
    (path := tmp_path / "catalog/catalog.sqlite3").write_bytes(damage := b"not a database" * 100)
    with pytest.raises(StartupError, match="sqlite3: it is damaged"), opening(tmp_path, "catalog"):
        pass
    assert path.read_bytes() == damage


def test_an_unreachable_database_is_named_without_its_password(tmp_path):
    url = f"postgresql://chaja:hunter2@127.0.0.1:{free_port()}/chaja"
    with (
        pytest.raises(StartupError, match="refused") as refusal,
        opening(tmp_path, "catalog", database_url=url),
    ):
        pass
    assert "hunter2" not in str(refusal.value)


def test_the_migrations_build_the_tables_that_the_code_uses(tmp_path):
    with opening(tmp_path, "catalog") as database, database.read() as connection:
        built = sa.MetaData()
        built.reflect(connection)
    for name, table in tables.schema.tables.items():
        assert built.tables[name].c.keys() == table.c.keys()
        assert built.tables[name].primary_key.columns.keys() == table.primary_key.columns.keys()


@pytest.mark.parametrize("name", STORES)
def test_the_format_is_the_number_of_revision_files(tmp_path, name):
    with opening(tmp_path, name) as database, database.read() as connection:
        stored = connection.scalar(sa.text(f"SELECT version_num FROM {name}_format"))
    assert stored == str(len(list(STORES[name].glob("*.py"))))
