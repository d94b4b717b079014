"""Restarts, kills, damage, a change of model and backups."""

import queue
import random
import shutil
import subprocess
import sys
from contextlib import ExitStack

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.durability import survive
from chaja.v1 import retrieval_pb2 as pb
from chaja.v1.retrieval_pb2_grpc import RetrievalStub
from tests.production.shop import POLICY, QUESTION, cosines, embedded_passages, embedder, filler, orchestrator
from tests.scripted_claude import eventually
from tests.services import STAND_IN, is_listening

# Chroma writes its index files once it has 1,000 vectors.
DOCUMENTS = POLICY + filler(1_050)


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    """A data folder after a clean stop, its revision and its search results."""
    folder = tmp_path_factory.mktemp("stopped")
    with embedder(folder) as service:
        revision = service.wait_until_listening().client.upsert("policy", DOCUMENTS)
        return folder, revision, pytest.approx(cosines(service), abs=0.005)


def test_a_restart_embeds_nothing(stopped):
    folder, revision, expected = stopped
    with embedder(folder) as service:
        assert service.wait_until_listening().metric("chaja_model_tokens_total") == 0
        assert service.client.get_collection("policy").revision == revision
        assert cosines(service) == expected


def scramble(path):
    path.write_bytes(random.Random(0).randbytes(path.stat().st_size))


DAMAGE = {
    "deleted": (".", shutil.rmtree),
    "index deleted": ("*/", shutil.rmtree),
    "id map emptied": ("*/index_metadata.pickle", lambda path: path.write_bytes(b"")),
    "vectors cut short": ("*/data_level0.bin", lambda path: path.write_bytes(path.read_bytes()[:50_000])),
    "vectors scrambled": ("*/data_level0.bin", scramble),
    "links scrambled": ("*/link_lists.bin", scramble),
    "database scrambled": ("chroma.sqlite3", scramble),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_chroma_folder_is_rebuilt(tmp_path, stopped, damage):
    original, _, expected = stopped
    folder = shutil.copytree(original, tmp_path / "data")
    pattern, spoil = DAMAGE[damage]
    [path] = (folder / "catalog").glob(f"chroma/{pattern}")
    spoil(path)
    with embedder(folder) as service:
        assert cosines(service.wait_until_listening()) == expected
        service.client.upsert("policy", filler(10, start=5_000))
        assert service.client.get_collection("policy").documents == len(DOCUMENTS) + 10
        assert service.metric("chaja_chroma_failures_total") == 0


def test_a_change_of_model_embeds_everything_again(tmp_path, stopped):
    """The two models have the same dimensions, so a mix would raise no error."""
    original, revision, _ = stopped
    with embedder(shutil.copytree(original, tmp_path / "data"), model=STAND_IN) as service:
        client = service.wait_until_listening().client
        assert embedded_passages(service) == len(DOCUMENTS)
        assert f"{len(DOCUMENTS)} passages" in service.log
        assert client.get_collection("policy").revision != revision
        [lot] = client.search("policy", QUESTION, mode="vector", top_k=1_000).hits[-1:]
        [asked], [fresh] = client.embed([QUESTION], "query"), client.embed([lot.text], "passage")
        assert lot.signals.vector == pytest.approx(np.dot(asked.values, fresh.values), abs=0.01)
        assert len(list(service.data_dir.glob("catalog/chroma/*/"))) == 1


def test_kills_lose_and_tear_nothing(tmp_path):
    counts = survive(tmp_path, kills=3)
    assert counts["documents: acknowledged"]
    assert counts["conversations: acknowledged"]


def test_sigterm_lets_a_running_write_finish(tmp_path):
    with embedder(tmp_path) as service:
        channel = service.wait_until_listening().channel
        health = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
        assert next(health).status == health_pb2.HealthCheckResponse.SERVING
        messages = queue.SimpleQueue()
        messages.put(pb.ReplaceSourceRequest(collection="policy", source="file"))
        running = RetrievalStub(channel).ReplaceSource.future(iter(messages.get, None))
        eventually(lambda: service.metric("chaja_rpcs_in_flight", kind="write"))

        service.process.terminate()
        assert next(health).status == health_pb2.HealthCheckResponse.NOT_SERVING
        health.cancel()
        eventually(lambda: not is_listening(service.port))
        with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            RetrievalStub(channel).GetModel(pb.GetModelRequest())
        messages.put(pb.ReplaceSourceRequest(documents=[{"id": "a", "text": "The last word"}]))
        messages.put(None)
        assert running.result().added == 1
        assert service.process.wait(30) == 0


def back_up(folder, destination):
    command = [sys.executable, "-m", "service_kit.backup", folder, destination]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_backup_of_running_services_is_a_data_folder(tmp_path):
    live, backup = tmp_path / "live", tmp_path / "backup"
    with ExitStack() as stack:

        def serve(folder):
            service = stack.enter_context(embedder(folder))
            chat = stack.enter_context(orchestrator(folder, service.target))
            return service.wait_until_listening().client, chat.wait_until_listening()

        client, chat = serve(live)
        client.upsert("policy", POLICY)
        chat.send("shop", "c", "u", QUESTION)
        conversation = chat.conversation("shop", "c", "u")
        assert back_up(live, backup).returncode == 0
        client.delete("policy", ["returns"])
        chat.http.delete("/v1/users/u").raise_for_status()
        assert "exists already" in back_up(live, backup).stderr
        assert "holds no SQLite store" in back_up(tmp_path / "typo", tmp_path / "other").stderr

        restored, chat = serve(backup)
        assert restored.get_documents("policy", [each.id for each in POLICY]) == POLICY
        assert chat.conversation("shop", "c", "u") == conversation
        assert chat.ask("shop", QUESTION)["sources"][0]["id"] == "returns"
        # The same number of commits on other content: an answer cache must be able to tell.
        restored.delete("policy", ["deposits"])
        assert restored.get_collection("policy").revision != client.get_collection("policy").revision
