"""Keys, TLS, load, signals and outages. Each test here starts processes of its own."""

import sqlite3
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import sqlalchemy as sa
import trustme
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

import chaja
from orchestrator.conversations import tables
from tests.orchestrators import Orchestrator, policy_documents, running_orchestrator
from tests.scripted_claude import Say, eventually, hang
from tests.services import free_port, is_listening, running_embed_service

QUESTION = "택배 교환 배송비는 누가 부담하나요?"
ASK = "/v1/assistants/shop/ask"
BACKEND_KEY, READ_KEY = "backend-key-0123456789", "read-key-0123456789"


def test_keys_tls_request_ids_and_recovery_across_both_services(tmp_path, assistant_files):
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    certificate.private_key_pem.write_to_path(tmp_path / "key.pem")
    shared = {"api_key": BACKEND_KEY, "read_key": READ_KEY, "log_level": "debug"}
    shared |= {"tls_cert": tmp_path / "cert.pem", "tls_key": tmp_path / "key.pem"}
    port, trust = free_port(), ssl.create_default_context(cafile=tmp_path / "ca.pem")
    files, target = [assistant_files["shop"]], f"127.0.0.1:{port}"

    with (
        running_orchestrator(tmp_path, target, files, target_tls_ca=tmp_path / "ca.pem", **shared) as service,
        httpx.Client(base_url=f"https://{service.target}", verify=trust, trust_env=False, timeout=60) as http,
    ):

        def call(key, method="POST", path=ASK, **body):
            headers = {"X-Request-Id": "trace-7"} | ({"Authorization": f"Bearer {key}"} if key else {})
            return http.request(method, path, json={"message": QUESTION, **body}, headers=headers)

        assert (http.get("/healthz").status_code, http.get("/readyz").status_code) == (200, 503)
        assert call(READ_KEY).json()["reason"] == "retrieval_unavailable"
        assert [call(key).status_code for key in (None, "wrong")] == [401, 401]
        assert call(READ_KEY, user_id="u").status_code == 403
        for method, path in [
            ("POST", "/v1/assistants/shop/conversations/c/messages"),
            ("GET", "/v1/assistants/shop/conversations/c?user_id=u"),
            ("DELETE", "/v1/assistants/shop/conversations/c?user_id=u"),
            ("GET", "/v1/users/u"),
            ("DELETE", "/v1/users/u"),
            ("GET", "/v1/assistants/shop/unanswered"),
            ("POST", "/v1/assistants/shop/preview"),
            ("GET", "/metrics"),
        ]:
            assert [call(key, method, path).status_code for key in (None, READ_KEY)] == [401, 403], path

        with (
            running_embed_service(tmp_path, port, **shared) as embedder,
            chaja.Client(target, api_key=BACKEND_KEY, root_certificates=authority.cert_pem.bytes()) as client,
        ):
            client.upsert("orchestrator-policy", policy_documents())
            eventually(lambda: http.get("/readyz").status_code == 200)
            response = call(BACKEND_KEY, user_id="u")
            assert (response.json()["reason"], response.headers["X-Request-Id"]) == ("quoted", "trace-7")
            assert "trace-7" in embedder.log
        assert "trace-7" in service.log
        assert not any(secret in service.log for secret in (BACKEND_KEY, READ_KEY, "배송비"))


def test_shedding_draining_and_surviving_a_kill(tmp_path, embed_service, assistant_files, claude):
    def start(**settings):
        files = [assistant_files["shop"]]
        return running_orchestrator(tmp_path, embed_service.target, files, claude=claude, **settings)

    claude.script("summary", hang())
    with start() as service:
        replies = [service.send("shop", "c", "u", f"{QUESTION} {n}", key=str(n)) for n in range(3)]
        eventually(lambda: claude.calls_to("summary"))
        service.kill()

    with start(max_requests=3, max_claude_calls=2) as service, ThreadPoolExecutor(3) as pool:
        assert service.send("shop", "c", "u", f"{QUESTION} 2", key="2") == replies[2]
        service.send("shop", "c", "u", "고마워요")
        assert f"{QUESTION} 0" in eventually(lambda: service.conversation("shop", "c", "u")["summary"])

        gate = threading.Event()
        claude.reset()
        claude.always("specialist", Say(gate=gate))
        running = [pool.submit(service.send, "shop", f"c{n}", "u", QUESTION) for n in range(3)]
        eventually(lambda: service.metric("chaja_claude_calls_in_flight") == 3 and len(claude.calls) >= 2)
        shed = service.http.post(ASK, json={"message": QUESTION})
        assert (shed.status_code, shed.headers["Retry-After"]) == (429, "1")
        assert "109" in service.ask("shop", "그냥 죽고 싶어요")["answer"]
        assert service.http.get("/readyz").status_code == 200
        assert len(claude.calls) == 2

        service.process.terminate()
        eventually(lambda: not is_listening(service.port))
        gate.set()
        assert [each.result()["reason"] for each in running] == ["answered"] * 3
        assert service.process.wait(30) == 0

    with closing(sqlite3.connect(tmp_path / "conversations/conversations.sqlite3")) as database:
        assert database.execute("SELECT count(*) FROM conversation_turns").fetchone() == (7,)


def test_a_port_in_use_is_named(tmp_path, keyless):
    with Orchestrator(tmp_path, keyless.target, port=keyless.port) as second:
        assert second.process.wait(60) == 1
        assert f"port {keyless.port} is in use" in second.log


def test_the_migrations_build_the_tables_that_the_code_uses(keyless):
    engine = sa.create_engine(f"sqlite:///{keyless.data_dir}/conversations/conversations.sqlite3")
    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "conversations_format"})
        assert compare_metadata(context, tables.metadata) == []
    engine.dispose()
