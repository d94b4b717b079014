"""Runs each file of clients/examples as its reader would."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import chaja_examples
from chaja_cli import bundled
from tests.orchestrators import running_orchestrator
from tests.services import clean_environment

FOLDER = Path(__file__).parent.parent / "clients/examples"
KEY = "backend-key-for-the-examples"
SECTION = "택배 교환과 배송비"
# The program that each needs, and what it prints.
EXAMPLES = {
    "search.py": (sys.executable, ["found: 접이식 자전거", "ranked: chair kettle", "dimensions: 384"]),
    "search_async.py": (sys.executable, [f"-> {SECTION}", "-> 동네 인증"]),
    "openai_embeddings.py": (sys.executable, ["cosine 0.", "닉네임"]),
    "langchain_embeddings.py": (sys.executable, ["found: 배송비는"]),
    "llamaindex_embeddings.py": (sys.executable, ["found: 배송비는"]),
    "node-grpc/search.mjs": ("node", ['on sale: [["folding",90000]]', "after the sale: []"]),
    "curl.sh": ("curl", [SECTION, '"items":[{"id":"chair"', "event: done"]),
    "grpcurl.sh": ("grpcurl", ["SERVING", SECTION, '"id": "chair"']),
    "node.mjs": ("node", [f"found: {SECTION}", "ranked: chair kettle", "reason: quoted"]),
}


@pytest.fixture(scope="module")
def environment(tmp_path_factory, embed_service, client):
    bundled.index_example(client, bundled.POLICY)
    folder, files = tmp_path_factory.mktemp("examples"), [chaja_examples.EXAMPLES / "barter/support.toml"]
    with running_orchestrator(folder, embed_service.target, files, api_key=KEY) as server:
        yield clean_environment(target=embed_service.target, url=server.url, api_key=KEY)


@pytest.mark.parametrize("name", sorted({path.name for path in FOLDER.glob("*.*")} | EXAMPLES.keys()))
def test_the_example_runs(name, environment):
    program, expected = EXAMPLES[name]
    if name.startswith("node-grpc/") and not (FOLDER / "node-grpc/node_modules").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "run `npm install` in clients/examples/node-grpc"
        )
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")
    command = ["sh" if name.endswith(".sh") else program, FOLDER / name]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    for text in expected:
        assert text in run.stdout


class RoleRecorder:
    """The real client, noting each call: the test model's vectors are the same in both roles."""

    def __init__(self, client):
        self.client, self.calls = client, []

    def embed(self, texts, role):
        self.calls.append((role, *texts))
        return self.client.embed(texts, role)


async def test_langchain_embeds_questions_as_queries(client):
    example, recorder = runpy.run_path(FOLDER / "langchain_embeddings.py"), RoleRecorder(client)
    store = example["InMemoryVectorStore"].from_texts(["배송", "환불"], example["ChajaEmbeddings"](recorder))
    store.similarity_search("택배")
    await store.asimilarity_search("반품")
    assert recorder.calls == [("passage", "배송", "환불"), ("query", "택배"), ("query", "반품")]


async def test_llamaindex_embeds_questions_as_queries(client):
    example, recorder = runpy.run_path(FOLDER / "llamaindex_embeddings.py"), RoleRecorder(client)
    index = example["VectorStoreIndex"]([], embed_model=example["ChajaEmbedding"](recorder))
    index.insert_nodes([example["TextNode"](text="배송")])
    await index.ainsert_nodes([example["TextNode"](text="환불")])
    index.as_retriever().retrieve("택배")
    await index.as_retriever().aretrieve("반품")
    assert recorder.calls == [("passage", "배송"), ("passage", "환불"), ("query", "택배"), ("query", "반품")]
