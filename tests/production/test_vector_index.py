import numpy as np

from embed_service.keys import text_key
from embed_service.storage import chroma
from embed_service.storage.vectors import SPARE_VECTORS, VectorIndex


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


def test_the_key_of_a_text_never_changes():
    assert text_key("찾아").hex() == "f2c2ff789cb611f6a72a4ed456d990a8"
