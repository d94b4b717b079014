"""Keys, TLS, logs and telemetry."""

import json
import socket
import sqlite3
import ssl
from contextlib import closing
from types import SimpleNamespace

import grpc
import httpx
import psutil
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

import chaja
from chaja.v1 import retrieval_pb2 as pb
from tests.production.shop import POLICY, QUESTION, embedder, orchestrator
from tests.scripted_claude import ScriptedClaude

BACKEND_KEY, READ_KEY, WRONG_KEY = "backend-key-0123456789", "read-key-0123456789", "wrong-key-0123456789"
RPCS = pb.DESCRIPTOR.services_by_name["Retrieval"].methods_by_name


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """An embedding service with both keys and TLS, which logs all that it can."""
    folder, authority = tmp_path_factory.mktemp("guarded"), trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := folder / "tls.pem")
    settings = {"api_key": BACKEND_KEY, "read_key": READ_KEY, "tls_cert": pem, "tls_key": pem}
    root, options = authority.cert_pem.bytes(), [("grpc.enable_http_proxy", 0)]
    with (
        embedder(folder, log_level="debug", **settings) as service,
        grpc.secure_channel(service.target, grpc.ssl_channel_credentials(root), options) as channel,
    ):
        yield SimpleNamespace(service=service.wait_until_listening(), channel=channel, root=root)


def bearer(key):
    return [("authorization", f"Bearer {key}")] if key else []


def is_let_in(guarded, rpc, key):
    """True, or the status of the refusal."""
    try:
        guarded.channel.stream_unary(f"/chaja.v1.Retrieval/{rpc}")(iter([b""]), metadata=bearer(key))
    except grpc.RpcError as error:
        return error.code() == grpc.StatusCode.INVALID_ARGUMENT or error.code().name
    return True


@pytest.mark.parametrize("rpc", RPCS)
def test_each_key_opens_only_its_own_calls(guarded, rpc):
    for key in (None, WRONG_KEY, BACKEND_KEY[:-1], f"{BACKEND_KEY}0"):
        assert is_let_in(guarded, rpc, key) == "UNAUTHENTICATED"
    assert is_let_in(guarded, rpc, READ_KEY) == (
        rpc in ("Embed", "Search", "Rank", "Suggest", "ListKeys") or "PERMISSION_DENIED"
    )
    assert is_let_in(guarded, rpc, BACKEND_KEY) is True


def test_health_needs_no_key_and_reflection_needs_one(guarded):
    health = health_pb2_grpc.HealthStub(guarded.channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health.SERVING

    def services(key):
        stub = reflection_pb2_grpc.ServerReflectionStub(guarded.channel)
        request = reflection_pb2.ServerReflectionRequest(list_services="")
        [reply] = stub.ServerReflectionInfo(iter([request]), metadata=bearer(key))
        return [each.name for each in reply.list_services_response.service]

    assert "chaja.v1.Retrieval" in services(READ_KEY)
    with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
        services(None)


def test_with_tls_nothing_is_served_in_the_clear(guarded):
    with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
        health_pb2_grpc.HealthStub(guarded.service.channel).Check(health_pb2.HealthCheckRequest())
    with pytest.raises(httpx.TransportError):
        guarded.service.metric("chaja_model_tokens_total")


def test_metrics_need_the_backend_key(guarded):
    url = f"https://127.0.0.1:{guarded.service.metrics_port}/metrics"
    with httpx.Client(
        verify=ssl.create_default_context(cadata=guarded.root.decode()), trust_env=False
    ) as http:
        pages = [http.get(url, headers=bearer(key)) for key in (None, READ_KEY, BACKEND_KEY)]
    assert [page.status_code for page in pages] == [401, 401, 200]
    assert "chaja_queued_tokens" in pages[-1].text


def test_logs_hold_the_request_id_and_neither_keys_nor_text(guarded):
    secret, target = "zanzibar", guarded.service.target
    document = chaja.Document(secret, secret, secret, {secret: secret}, secret)
    with chaja.Client(target, api_key=BACKEND_KEY, root_certificates=guarded.root) as client:
        client.upsert("logged", [document])
        client.with_options(request_id="trace-7").search("logged", secret, where={secret: secret})
        client.rank(secret, [chaja.Item(secret, secret)])
        client.embed([secret], "query")
        with pytest.raises(chaja.InvalidRequest):
            client.upsert("logged", [document, document])
        # The database's error, which quotes the statement, takes the way of every unforeseen failure.
        with closing(sqlite3.connect(guarded.service.data_dir / "catalog/catalog.sqlite3")) as catalog:
            catalog.execute(
                f"CREATE TRIGGER fault BEFORE DELETE ON documents BEGIN SELECT RAISE(ABORT, '{secret}'); END"
            )
        with pytest.raises(chaja.ServerError, match=r"its log has request trace-8$"):
            client.with_options(request_id="trace-8").delete("logged", [secret])
    is_let_in(guarded, "Search", WRONG_KEY)

    log = guarded.service.log
    by_request = {line.get("request_id"): line for line in reversed(list(map(json.loads, log.splitlines())))}
    assert by_request["trace-7"]["message"].startswith("Search OK")
    assert by_request["trace-8"]["error"] == "IntegrityError"
    assert [each for each in (secret, BACKEND_KEY, READ_KEY, WRONG_KEY) if each in log] == []


def test_the_services_call_nobody_but_each_other_and_claude(tmp_path):
    """Whatever goes to the web, or to a trace collector, would arrive at `outside`."""
    with socket.create_server(("127.0.0.1", 0)) as outside, ScriptedClaude() as claude:
        url = f"http://127.0.0.1:{outside.getsockname()[1]}"
        variables = dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY", "OTEL_EXPORTER_OTLP_ENDPOINT"], url)
        # Some libraries keep quiet by themselves under CI.
        variables |= {"NO_PROXY": "127.0.0.1", "CI": ""}
        with (
            embedder(tmp_path, **variables) as service,
            orchestrator(tmp_path, service.target, claude=claude, **variables) as chat,
        ):
            service.wait_until_listening().client.upsert("policy", POLICY)
            assert chat.wait_until_listening().ask("shop", QUESTION)["reason"] == "answered"
            sockets = [
                each for one in (service, chat) for each in psutil.Process(one.process.pid).net_connections()
            ]
            assert {each.raddr.ip.removeprefix("::ffff:") for each in sockets if each.raddr} == {"127.0.0.1"}
        outside.setblocking(False)
        with pytest.raises(BlockingIOError):
            outside.accept()
