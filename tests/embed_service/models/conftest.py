import pytest

from tests.embed_service.models.loading import reference
from tests.services import E5


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """E5's first two layers, saved by sentence-transformers with prompts of its own."""
    model = reference(E5)
    encoder = model[0].auto_model
    encoder.encoder.layer = encoder.encoder.layer[:2]
    encoder.config.num_hidden_layers = 2
    model.prompts = {"query": "find: ", "document": "text: "}
    folder = tmp_path_factory.mktemp("models") / "toy"
    model.save(str(folder), create_model_card=False)
    return folder
