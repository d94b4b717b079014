"""serve, demo and chat, as a user runs them."""

import io
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import psutil
import pytest

import chaja
from tests.scripted_claude import Say, ScriptedClaude, eventually
from tests.services import STAND_IN, clean_environment, free_port

CHAJA = [sys.executable, "-m", "chaja_cli"]


@contextmanager
def serving(folder, *arguments, **environment):
    grpc, http = free_port(), free_port()
    command = [*CHAJA, "serve", "--data-dir", folder, "--grpc-port", str(grpc), *arguments]
    variables = clean_environment(model=STAND_IN, http_port=http, **environment)
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "Chaja is ready" in process.stdout.readline()
            children = psutil.Process(process.pid).children(recursive=True)
            yield SimpleNamespace(
                process=process, children=children, target=f"127.0.0.1:{grpc}", url=f"127.0.0.1:{http}"
            )
        finally:
            process.terminate()


def alive(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return True
    return False


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    with ScriptedClaude() as claude, serving(folder, "--examples", **claude.environment) as server:
        server.claude = claude
        yield server
        server.process.terminate()
        assert server.process.wait() == 0
        assert not alive(server.children)


def test_the_examples_are_loaded_without_the_internal_memo(server):
    with chaja.Client(server.target) as client:
        counts = {each.name: each.documents for each in client.list_collections()}
    assert (counts["barter-policy"], counts["barter-listings"]) == (12, 300)
    assert counts["pet-care"]


def test_chat_streams_and_keeps_the_history(server, run, monkeypatch):
    server.claude.reset()
    server.claude.script("specialist", {"answer": "만 14세부터예요."})
    monkeypatch.setattr(sys, "stdin", io.StringIO("몇 살부터 가입할 수 있나요?\n\n닉네임은요?\n"))
    out = run("chat", "--url", server.url).out
    assert out.startswith("만 14세부터예요.\n  source: policy.md#회원 가입과 계정: 만 14세")
    assert "몇 살부터" in str(server.claude.calls_to("specialist")[-1].history)


def test_chat_says_when_an_answer_broke_off(server, run):
    server.claude.script(
        "specialist", Say({"answer": "배송비는 반씩 내요."}, cut_after="배송비는 반", ending="error")
    )
    out = run("chat", "support", "-m", "택배 배송비는 누가 내요?", "--url", server.url).out
    assert "[That answer was withdrawn.]" in out
    assert "llm_unavailable" in out
    assert "pet" in run("chat", "nobody", "-m", "안녕", "--url", server.url).err


def test_unanswered_lists_what_the_policy_lacks(server, run):
    server.claude.script("specialist", {"kind": "not_found"}, {"kind": "not_found"})
    reply = run("chat", "-m", "해외 배송 [red]돼요?", "--url", server.url, "--json").json
    assert reply["reason"] == "not_found"
    assert "해외 배송 [red]돼요?" in run("unanswered", "--url", server.url).out


def test_when_one_service_dies_the_other_is_stopped(tmp_path):
    with serving(tmp_path, "--collection", "not-yet") as server:
        next(child for child in server.children if "embed_service" in child.cmdline()).kill()
        assert server.process.wait(60) == 1
        assert not alive(server.children)


def test_the_services_do_not_outlive_a_killed_parent(tmp_path):
    variables = clean_environment(
        model=STAND_IN, data_dir=tmp_path, grpc_port=free_port(), http_port=free_port()
    )
    with psutil.Popen([*CHAJA, "serve"], env=variables) as parent:
        children = eventually(lambda: len(found := parent.children()) >= 2 and found, 60)
        parent.kill()
    eventually(lambda: not alive(children), 60)


def test_a_port_in_use_is_named_before_anything_starts(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        result = run(
            "serve", "--data-dir", tmp_path / "data", "--grpc-port", free_port(), "--http-port", port
        )
    assert (result.status, f"port {port} is in use" in result.err) == (1, True)
    assert not (tmp_path / "data").exists()


def test_a_named_model_is_never_swapped_for_the_stand_in(run, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = run("demo", "--model", "nobody/nothing")
    assert (result.status, "Going on" in result.err) == (3, False)


@pytest.mark.usefixtures("embed_service")  # It has downloaded the stand-in.
def test_the_demo_answers_refuses_and_ranks_apart_from_any_deployment(tmp_path):
    variables = clean_environment(HF_HUB_OFFLINE=1, data_dir=tmp_path / "real", database_url="not a URL")
    demo = subprocess.run([*CHAJA, "demo"], env=variables, capture_output=True, text=True, cwd=tmp_path)
    assert demo.returncode == 0, demo.stderr
    assert (STAND_IN in demo.stdout) == ("Going on with a stand-in" in demo.stderr)
    for expected in ("openvino", "source: policy.md#택배", "not_found", "Ranked 300 items", "warm"):
        assert expected in demo.stdout
    without, with_phrasings = demo.stdout.split("1,200 model-written phrasings")
    assert ("제습기" in without, "제습기" in with_phrasings) == (False, True)
    assert not list(tmp_path.iterdir())
