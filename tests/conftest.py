import uuid

import pytest
from hypothesis import settings

import chaja
from tests.services import running_embed_service

pytest_plugins = ["tests.postgres"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def embed_service(tmp_path_factory):
    """One real service on the stand-in model, shared by every test that doesn't stop it."""
    with running_embed_service(tmp_path_factory.mktemp("embed-service")) as service:
        yield service


@pytest.fixture(scope="session")
def client(embed_service):
    with chaja.Client(embed_service.target) as client:
        yield client


@pytest.fixture
def collection():
    """A collection name that no other test uses."""
    return f"test-{uuid.uuid4().hex[:12]}"
