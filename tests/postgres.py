"""A real PostgreSQL for tests: the server that CHAJA_TEST_POSTGRES_URL names, or a throwaway one."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

from tests.services import free_port

_ABSENT = "needs PostgreSQL: install it (Debian: apt install postgresql) or set CHAJA_TEST_POSTGRES_URL"


@pytest.fixture(scope="session")
def postgres_server():
    """The URL of a server on which the tests may create databases."""
    if url := os.environ.get("CHAJA_TEST_POSTGRES_URL"):
        yield url
        return
    # Debian keeps the server's programs off the PATH.
    folders = [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]]
    pg_ctl = shutil.which("pg_ctl", path=os.pathsep.join(folders))
    if not pg_ctl:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(_ABSENT)
    with _throwaway_server(pg_ctl) as url:
        yield url


@pytest.fixture(scope="module")
def database_url(postgres_server):
    """A new, empty database for each test module."""
    name = f"chaja_{uuid.uuid4().hex}"
    with psycopg.connect(postgres_server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        yield sa.make_url(postgres_server).set(database=name).render_as_string(hide_password=False)
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def _throwaway_server(pg_ctl):
    # PostgreSQL refuses to run as root.
    owner = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        if owner:
            shutil.chown(folder, owner)

        def control(*arguments):
            command = [pg_ctl, "--silent", "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True)

        port = free_port()
        control("init", "-o", "--username=chaja --auth=trust --no-sync --locale=C --encoding=UTF8")
        control("start", "--log=server.log", "-o", f"-h 127.0.0.1 -p {port} -k '' -c fsync=off")
        try:
            yield f"postgresql://chaja@127.0.0.1:{port}/postgres"
        finally:
            control("stop", "--mode=immediate")
