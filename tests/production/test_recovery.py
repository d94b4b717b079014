"""Restarts, kills, a change of model, backups and the move to PostgreSQL."""

import queue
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
from tests.services import STAND_IN, clean_environment, is_listening

# Enough for a start that embeds them again to log its progress.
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


def test_kills_lose_and_tear_nothing(tmp_path):
    counts = survive(tmp_path, kills=4)
    assert counts["catalog: acknowledged upsert"]
    assert counts["conversations: acknowledged message"]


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


def chaja(*arguments, **settings):
    command = [sys.executable, "-m", "chaja_cli", *arguments]
    return subprocess.run(command, env=clean_environment(**settings), capture_output=True, text=True)


def back_up(folder, destination):
    return chaja("backup", destination, "--data-dir", folder)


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


def test_a_deployment_moves_to_postgresql_with_its_conversations(tmp_path, database_url):
    old, new = tmp_path / "old", tmp_path / "new"
    with embedder(old) as service, orchestrator(old, service.target) as chat:
        revision = service.wait_until_listening().client.upsert("policy", POLICY)
        chat.wait_until_listening().send("shop", "c", "u", QUESTION)
        conversation = chat.conversation("shop", "c", "u")
    moved = chaja("move-to-postgres", data_dir=old, database_url=database_url)
    assert moved.returncode == 0, moved.stderr

    with (
        embedder(new, database_url=database_url) as service,
        orchestrator(new, service.target, database_url=database_url) as chat,
    ):
        client = service.wait_until_listening().client
        assert client.get_documents("policy", [each.id for each in POLICY]) == POLICY
        assert client.get_collection("policy").revision == revision
        assert embedded_passages(service) == 0
        assert chat.wait_until_listening().conversation("shop", "c", "u") == conversation
        assert chat.send("shop", "c", "u", QUESTION)["sources"][0]["id"] == "returns"
        client.delete("policy", ["returns"])
    refused = chaja("move-to-postgres", data_dir=old, database_url=database_url)
    assert refused.returncode == 1
    assert "already holds other catalog data" in refused.stderr
