"""Two orchestrators serve most tests: `chat` with the scripted Claude, and `keyless` without."""

import uuid

import pytest

from tests.orchestrators import EXAMPLES, Orchestrator, copy_pet_example, pet_documents, policy_documents
from tests.scripted_claude import ScriptedClaude, eventually

POLICY = 'collection = "orchestrator-policy"\n'
UNCACHED = POLICY + "cache.answers = false\n"
ASSISTANTS = {
    "shop": UNCACHED + '[actions]\nrequest_return = "the user wants to return an item"',
    "cached": POLICY,
    "changing": 'collection = "orchestrator-changing"',
    "hasty": UNCACHED + "deadline_seconds = 1.5",
    "whole": UNCACHED + "retrieval.whole_policy = true",
    "whole-plain": UNCACHED + "retrieval.whole_policy = true\ncache.prompt = false",
    "tight": UNCACHED + "retrieval.budget_tokens = 100\nretrieval.wide_top_k = 5",
    "small": 'collection = "orchestrator-small"',
    "absent": 'collection = "orchestrator-absent"',
    "typo": UNCACHED + 'models.answer = "claude-sonet"',
    "old-haiku": UNCACHED + 'models.answer = "claude-haiku-4-5"',
    "unpriced": UNCACHED + 'models.answer = "claude-opus-5-6"',
    "translated": UNCACHED + 'translations.en.not_found = "Write to us."',
    "trusting": UNCACHED + "check_answers = false",
    "english": POLICY + 'language = "en"',
}


@pytest.fixture(scope="session")
def assistant_files(tmp_path_factory, client):
    client.upsert("orchestrator-policy", policy_documents())
    client.upsert("orchestrator-pets", pet_documents())
    folder = tmp_path_factory.mktemp("assistants")
    files = {name: folder / f"{name}.toml" for name in ASSISTANTS}
    for name, text in ASSISTANTS.items():
        files[name].write_text(f'name = "{name}"\n{text}')

    files["pet"] = copy_pet_example(folder / "pet")
    pet = files["pet"].read_text().replace('"pet-care"', '"orchestrator-pets"')
    files["pet"].write_text(pet)
    # Most pet tests are about routing, and the reranker would take most of their time.
    quick = pet.replace("rerank = true", "rerank = false")
    variants = {
        "quick-pet": quick,
        "hasty-pet": quick.replace("[validator]", "[validator]\ntimeout_seconds = 0.3"),
        "lost-pet": quick.replace('"orchestrator-pets"', '"absent"').replace(
            "records.sqlite3", "gone.sqlite3"
        ),
    }
    for name, text in variants.items():
        files[name] = folder / "pet" / f"{name}.toml"
        files[name].write_text(text.replace('name = "pet"', f'name = "{name}"', 1))
    return files | {"support": EXAMPLES / "barter/support.toml"}


@pytest.fixture(scope="session")
def claude_server():
    with ScriptedClaude() as server:
        yield server


@pytest.fixture
def claude(claude_server):
    claude_server.reset()
    yield claude_server
    assert not claude_server.violations


@pytest.fixture(scope="session")
def orchestrators(tmp_path_factory, embed_service, assistant_files, claude_server):
    keyless_files = [
        assistant_files[name] for name in ("shop", "cached", "absent", "english", "quick-pet", "small")
    ]
    with_key, without_key = tmp_path_factory.mktemp("chat"), tmp_path_factory.mktemp("keyless")
    target = embed_service.target
    with (
        Orchestrator(
            with_key, target, assistant_files.values(), claude=claude_server, log_level="debug"
        ) as chat,
        Orchestrator(without_key, target, keyless_files) as keyless,
    ):
        yield chat.wait_until_listening(), keyless.wait_until_listening()


@pytest.fixture
def chat(orchestrators, claude):
    yield orchestrators[0]
    # A summary that ran on would take the next test's script.
    eventually(lambda: not orchestrators[0].metric("chaja_chat_summaries_running"))


@pytest.fixture
def keyless(orchestrators):
    return orchestrators[1]


@pytest.fixture
def user():
    """An id that no other test uses, also fit for a conversation."""
    return uuid.uuid4().hex
