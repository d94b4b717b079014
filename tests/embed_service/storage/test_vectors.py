import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from embed_service.keys import text_key
from embed_service.storage import chroma
from embed_service.storage.vectors import SPARE_VECTORS, VectorIndex
from service_kit.errors import StartupError
from tests.scripted_claude import eventually
from tests.services import free_port, is_listening


def unit_vectors(label, count):
    return {text_key(f"{label} {n}"): np.array([np.sin(n), np.cos(n)], np.float32) for n in range(count)}


async def test_replaced_vectors_do_not_pile_up_and_wanted_ones_stay(tmp_path):
    folder = chroma.Folder.open(tmp_path / "chroma")
    vectors = VectorIndex(folder, "model")
    uncommitted, revived, previous = unit_vectors("uncommitted", 3), unit_vectors("revived", 3), {}
    await vectors.put("c", uncommitted | revived)
    await vectors.release("c", revived, in_use=())
    for version in range(7):
        current = unit_vectors(version, SPARE_VECTORS // 2)
        await vectors.put("c", current)
        await vectors.release("c", previous, in_use=current | revived)
        previous = current

    wanted = current | revived | uncommitted
    found = await vectors.get("c", wanted)
    np.testing.assert_allclose([found[key] for key in wanted], list(wanted.values()), atol=1e-6)
    [stored] = folder.client.list_collections()
    assert stored.count() <= len(wanted) + SPARE_VECTORS
    assert len(list(tmp_path.glob("chroma/*/"))) == 1
    await vectors.drop("c")
    assert not list(tmp_path.glob("chroma/*/"))
    vectors.close()


async def test_collections_of_an_older_release_keep_their_vectors_and_leave_no_folder(tmp_path):
    folder = chroma.Folder.open(tmp_path / "chroma")
    vectors = VectorIndex(folder, "model")
    stored = {name: unit_vectors(name, 3) for name in ("kept", "dropped")}
    for name, own in stored.items():
        await vectors.get(name, own)
        # Written straight to Chroma, so with no note of the folder.
        [empty] = (each for each in folder.client.list_collections() if not each.count())
        empty.upsert([key.hex() for key in own], np.array(list(own.values())))

    originals = set(tmp_path.glob("chroma/*/"))
    await vectors.release_others("kept", stored["kept"])
    assert originals < set(tmp_path.glob("chroma/*/"))
    await vectors.release_others("dropped", stored["dropped"])
    await vectors.drop("dropped")
    assert (await vectors.get("kept", stored["kept"])).keys() == stored["kept"].keys()
    assert len(list(tmp_path.glob("chroma/*/"))) == 1
    vectors.close()


@pytest.fixture
def server(tmp_path):
    port = free_port()
    command = [Path(sys.executable).with_name("chroma"), "run", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: is_listening(port))
            yield process, f"http://127.0.0.1:{port}"
        finally:
            process.kill()


async def test_a_server_keeps_vectors_and_is_given_up_on_when_frozen(server, monkeypatch, caplog):
    process, url = server
    vectors, own = VectorIndex(chroma.Server(url), "model"), unit_vectors("c", 3)
    for name in ("c", "dropped"):
        await vectors.put(name, own)
    await vectors.release_others("c", ())
    await vectors.drop("dropped")
    assert (await vectors.get("c", own)).keys() == own.keys()
    assert not await vectors.get("dropped", own)
    assert "Chroma failed" not in caplog.text

    process.send_signal(signal.SIGSTOP)
    monkeypatch.setattr(chroma, "SERVER_TIMEOUT_SECONDS", 0.2)
    assert not await vectors.get("c", own)
    assert "no reply in 0.2 s" in caplog.text
    vectors.close()
    with pytest.raises(StartupError, match="no reply"):
        chroma.Server(url)


def test_the_key_of_a_text_never_changes():
    assert text_key("찾아").hex() == "f2c2ff789cb611f6a72a4ed456d990a8"
