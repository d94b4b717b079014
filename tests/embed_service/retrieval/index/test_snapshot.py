import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embed_service.retrieval.analysis import analyse
from embed_service.retrieval.index import snapshot as snapshot_module
from embed_service.retrieval.index.keyword_index import KeywordIndex
from embed_service.retrieval.index.snapshot import Snapshot
from embed_service.retrieval.query.understanding import understand
from embed_service.retrieval.ranking import keyword_scores
from tests.embed_service.retrieval.building import SYNONYMS, entry, keyword_search, vector
from tests.embed_service.storage.stores import rows_where

QUERY = "자전거 환불"
TEXTS = st.sampled_from(["자전거 팝니다", "환불은 7일 안에", "?!", "배송비와 환불 안내입니다. " * 30])
PHRASINGS = {"a": ["돈을 돌려받고 싶어요", "따릉이"], "d": ["물건 값"]}
IDS = st.sampled_from("abcdefghijkl")
WRITES = st.lists(st.tuples(st.dictionaries(IDS, TEXTS, max_size=6), st.sets(IDS, max_size=3)), max_size=8)


def bm25_of(index):
    return keyword_scores.score(understand(QUERY, index, SYNONYMS), index).bm25


def passage_cosines(entry):
    return np.frombuffer(entry.halves, np.float16).reshape(-1, 8)[: len(entry.record.spans)] @ vector(QUERY)


@given(WRITES)
def test_every_snapshot_scores_as_its_documents_would_afresh(writes):
    history = [(Snapshot(), {})]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(snapshot_module, "ALWAYS_MERGE", 2)
        patch.setattr(snapshot_module, "LARGEST_MERGE", 16)
        for texts, deleted in writes:
            snapshot, held = history[-1]
            added = {
                id: entry(id, "", text, PHRASINGS.get(id, ()), early=id < "c") for id, text in texts.items()
            }
            kept = {id: each for id, each in held.items() if id not in deleted}
            history.append((snapshot.apply(list(added.values()), deleted), kept | added))

    for snapshot, held in history:
        assert len(snapshot) == len(held)
        if not held:
            continue
        rows = snapshot.living_rows()
        ids = [snapshot.record(row).id for row in rows]
        assert sorted(ids) == sorted(held)
        afresh = KeywordIndex.of([analyse("", held[id].record.text) for id in ids])
        assert bm25_of(snapshot.index)[rows] == pytest.approx(bm25_of(afresh), abs=1e-5)

        early = rows_where(snapshot, {"early": True})
        expected = [passage_cosines(held[id]).max() for id in ids if id < "c"]
        assert snapshot.similarities(vector(QUERY), early) == pytest.approx(expected, abs=1e-3)

        cosines = [[vector(each) @ vector(QUERY) for each in PHRASINGS.get(id, ())] for id in ids]
        expected = [max(each, default=np.nan) for each in cosines]
        found = snapshot.phrasing_similarities(vector(QUERY), rows)
        assert found == pytest.approx(expected, abs=1e-3, nan_ok=True)
        assert snapshot.rows_of([*"abcdefghijkl", "unknown"]).tolist() == rows.tolist()


def test_one_write_shares_the_rest_of_the_collection():
    before = Snapshot().apply([entry(str(number), text=f"물건 {number}") for number in range(400)], [])
    after = before.apply([entry("7", text="자전거")], ["8"])
    assert after.index.shards[0].postings is before.index.shards[0].postings
    assert keyword_search(after, "자전거")[0] == ["7"]
    assert keyword_search(before, "자전거")[0] == []


def test_endless_rewriting_leaves_no_pile_of_dead_rows_or_words():
    snapshot = Snapshot().apply([entry("kept", text="냉장고")], [])
    for number in range(200):
        snapshot = snapshot.apply(
            [entry("changing", text="x" + "".join("bcdfghjklm"[int(d)] for d in str(number)))], []
        )
    assert snapshot.passages == 2
    assert len(snapshot.index.names(lambda names: names.matching(".+"))) == 2
