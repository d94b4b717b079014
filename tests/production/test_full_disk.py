import shutil
import subprocess

import pytest

import chaja
from tests.production.shop import POLICY, QUESTION, cosines, embedder, filler, orchestrator

DISK_BYTES = 8 * 2**20


@pytest.fixture
def disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount).returncode:
        pytest.skip("needs Linux and the right to mount a small file system")
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)


def fill(disk):
    with pytest.raises(OSError, match="No space left"):
        (disk / "ballast").write_bytes(bytes(DISK_BYTES))


def test_a_full_disk_refuses_writes_and_keeps_serving(disk):
    with embedder(disk) as service, orchestrator(disk, service.target) as chat:
        client = service.wait_until_listening().client
        client.upsert("policy", POLICY)
        chat.wait_until_listening().send("shop", "c", "u", QUESTION)
        expected = cosines(service)

        fill(disk)
        with pytest.raises(chaja.ResourceExhausted, match="disk is full; nothing was changed"):
            client.replace_source("policy", "lots", filler(200))
        turn = {"user_id": "u", "message": QUESTION}
        refused = chat.http.post("/v1/assistants/shop/conversations/c/messages", json=turn)
        assert (refused.status_code, refused.json()["error"]["code"]) == (507, "disk_full")
        assert cosines(service) == expected
        assert client.list_documents("policy").documents == sorted(POLICY, key=lambda each: each.id)
        assert chat.ask("shop", QUESTION)["reason"] == "quoted"
        assert chat.ask("shop", "Zebras?")["reason"] == "not_found"

        (disk / "ballast").unlink()
        client.upsert("policy", filler(1))
        chat.send("shop", "c", "u", QUESTION)
        assert len(chat.conversation("shop", "c", "u")["messages"]) == 4

    fill(disk)
    with embedder(disk) as service:
        assert service.process.wait(60) == 1
        assert "disk is full" in service.log
    (disk / "ballast").unlink()
    with embedder(disk) as service:
        assert service.wait_until_listening().client.get_collection("policy").documents == len(POLICY) + 1
        assert cosines(service)["returns"] == pytest.approx(expected["returns"], abs=0.005)
