"""`desk` is one orchestrator on SQLite, and `replicas` are two on one PostgreSQL database."""

import pytest

from tests.orchestrator.desk.setting import VARIABLES, Receiver, write_assistants
from tests.orchestrators import Orchestrator, policy_documents


@pytest.fixture(scope="session")
def receiver_server():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def receiver(receiver_server):
    receiver_server.statuses.clear()
    return receiver_server


@pytest.fixture(scope="session")
def launch(tmp_path_factory, embed_service, client, claude_server, receiver_server):
    for collection in ("desk-policy", "desk-taught", "desk-narrowed"):
        client.upsert(collection, policy_documents())
    files = write_assistants(tmp_path_factory.mktemp("desk-assistants"), receiver_server.url)

    def launch(folder=None, **settings):
        folder = folder or tmp_path_factory.mktemp("desk")
        return Orchestrator(folder, embed_service.target, files, claude=claude_server, **VARIABLES | settings)

    return launch


@pytest.fixture(scope="session")
def desk_server(launch):
    with launch() as server:
        yield server.wait_until_listening()


@pytest.fixture
def desk(desk_server, claude):
    return desk_server


@pytest.fixture(scope="module")
def replicas(launch, database_url):
    with launch(database_url=database_url) as first, launch(database_url=database_url) as second:
        yield first.wait_until_listening(), second.wait_until_listening()
