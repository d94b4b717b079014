import pytest

from embed_service.models.embedder import Embedder
from embed_service.models.scheduler import Scheduler
from embed_service.models.spec import embedder_spec
from embed_service.settings import Settings
from tests.services import E5


@pytest.fixture(scope="session")
def embedder():
    settings = Settings(model=E5)
    with Scheduler(settings) as scheduler:
        yield Embedder.load(embedder_spec(settings), scheduler, settings)
