import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from chaja import Document, InvalidRequest, NotFound, limits

REFUND = Document("refund", "환불은 7일 안에 신청합니다.", "환불", {"year": 2027})
SHIPPING = Document("shipping", "배송비는 구매자가 냅니다.", "배송")


def stored(client, collection, id):
    [document] = client.get_documents(collection, [id])
    return document


def kinds(client, collection, id):
    document = stored(client, collection, id)
    return list(document.written_phrasings), list(document.pinned_phrasings)


def write_for_all(client, collection):
    claims = client.claim_unphrased(collection, 100).claims
    return client.write_phrasings(collection, [(each, [f"{each.document.title} 질문"]) for each in claims])


def work_done(service):
    """Texts embedded to be stored, and documents analysed."""
    name = "chaja_retrieval_cache_total"
    return [service.metric(name, cache=cache, result="miss") for cache in ("stored", "analyses")]


def test_each_kind_of_phrasing_lasts_as_long_as_it_should(client, collection):
    client.upsert(collection, [REFUND])
    assert write_for_all(client, collection) == 1
    client.pin_phrasings(collection, "refund", add=["돈 돌려줘", " 돈 돌려줘 ", "", "취소"])
    revision = client.pin_phrasings(collection, "refund", remove=[unicodedata.normalize("NFD", "취소")])
    assert client.upsert(collection, [REFUND]) == revision

    client.upsert(collection, [Document("refund", REFUND.text, REFUND.title, phrasings=["반품"])])
    client.update_metadata(collection, {"refund": {"year": 2028}})
    assert list(stored(client, collection, "refund").phrasings) == ["반품"]
    assert kinds(client, collection, "refund") == (["환불 질문"], ["돈 돌려줘"])
    assert client.claim_unphrased(collection).documents == 0

    client.upsert(collection, [Document("refund", "환불은 없습니다.", written_phrasings=["무시됨"])])
    assert kinds(client, collection, "refund") == ([], ["돈 돌려줘"])
    backlog = client.claim_unphrased(collection)
    assert (backlog.claims, backlog.documents, backlog.characters) == ([], 1, len("환불은 없습니다."))

    client.delete(collection, ["refund"])
    assert client.claim_unphrased(collection).documents == 0
    with pytest.raises(NotFound, match="no document 'refund'"):
        client.pin_phrasings(collection, "refund", add=["돈"])
    client.upsert(collection, [REFUND])
    assert kinds(client, collection, "refund") == ([], [])


def test_a_slow_writer_neither_revives_nor_overwrites(client, collection):
    client.upsert(collection, [REFUND, SHIPPING, Document("kept", "그대로입니다.")])
    claims = client.claim_unphrased(collection, 10).claims
    client.delete(collection, ["refund"])
    client.upsert(collection, [edited := Document("shipping", "배송비는 판매자가 냅니다.")])
    client.update_metadata(collection, {"kept": {"sold": True}})
    assert [each.document.id for each in client.claim_unphrased(collection, 10).claims] == ["shipping"]

    assert client.write_phrasings(collection, [(each, []) for each in claims]) == 1
    assert client.get_documents(collection, ["refund", "shipping"]) == [edited]
    assert stored(client, collection, "kept").metadata == {"sold": True}
    assert client.claim_unphrased(collection).documents == 1
    client.drop_collection(collection)
    with pytest.raises(NotFound):
        client.write_phrasings(collection, [(claims[0], ["늦음"])])


def test_a_document_is_lent_to_one_writer_until_its_lease_ends(client, collection):
    client.upsert(collection, [Document(str(number), f"물건 {number}") for number in range(12)])
    with ThreadPoolExecutor(4) as pool:
        taken = list(pool.map(lambda _: client.claim_unphrased(collection, 2).claims, range(5)))
    assert len({claim.document.id for claims in taken for claim in claims}) == 10
    rest = client.claim_unphrased(collection, 12, lease_seconds=1).claims
    time.sleep(1.05)
    assert len(rest) == 2
    assert client.claim_unphrased(collection, 12).claims == rest


def test_phrasings_follow_a_section_whose_id_changes(client, collection):
    def sync(*sections):
        documents = [Document(str(number), text, title) for number, (title, text) in enumerate(sections)]
        client.replace_source(collection, "policy.md", documents)

    refund, shipping = (REFUND.title, REFUND.text), (SHIPPING.title, SHIPPING.text)
    sync(refund, shipping)
    write_for_all(client, collection)
    client.pin_phrasings(collection, "0", add=["돈 돌려줘"])

    sync(("가입", "누구나 가입합니다."), refund, shipping)
    found = [kinds(client, collection, id) for id in "012"]
    assert found == [([], []), (["환불 질문"], ["돈 돌려줘"]), (["배송 질문"], [])]
    assert client.claim_unphrased(collection).documents == 1

    client.replace_source(collection, "policy.md", [Document("renamed", REFUND.text, "반품과 환불")])
    assert kinds(client, collection, "renamed") == ([], ["돈 돌려줘"])


def test_metadata_is_merged_with_no_embedding_and_no_analysis(embed_service, client, collection):
    client.upsert(
        collection, [Document("bike", "자전거 팝니다", metadata={"price": 5, "note": "x", "a": None})]
    )
    before = work_done(embed_service)
    changes = client.update_metadata(
        collection, {"bike": {"sold": True, "note": None}, "gone": {"sold": True}}
    )
    assert changes.unknown_ids == ["gone"]
    [hit] = client.search(collection, "자전거", where={"sold": True}).hits
    assert hit.metadata == {"price": 5, "sold": True, "a": None}
    assert work_done(embed_service) == before

    client.pin_phrasings(collection, "bike", add=["따릉이"])
    assert work_done(embed_service) == [before[0] + 1, before[1] + 1]


def test_edits_past_a_limit_change_nothing(client, collection):
    revision = client.upsert(collection, [Document("a", "가", metadata={"x": "x" * 9_000}), SHIPPING])
    with pytest.raises(InvalidRequest, match="'a' after the update"):
        client.update_metadata(collection, {"shipping": {"y": 1}, "a": {"y": "y" * 9_000}})
    with pytest.raises(InvalidRequest, match="a phrasing of document 'a'"):
        client.upsert(collection, [Document("a", "가", phrasings=["x" * (limits.PHRASING_CHARS + 1)])])
    with pytest.raises(InvalidRequest, match="seconds of lease"):
        client.claim_unphrased(collection, 1, lease_seconds=10**6)
    assert client.get_collection(collection).revision == revision

    client.pin_phrasings(collection, "a", add=map(str, range(limits.PHRASINGS)))
    with pytest.raises(InvalidRequest, match="too many pinned phrasings"):
        client.pin_phrasings(collection, "a", add=["하나 더"])
    with pytest.raises(NotFound):
        client.update_metadata(f"{collection}-missing", {"a": {"y": 1}})


def test_an_upsert_without_a_source_keeps_the_stored_one(client, collection):
    client.replace_source(collection, "policy.md", [REFUND])
    client.upsert(collection, [Document("refund", "환불은 없습니다.")])
    assert stored(client, collection, "refund").source == "policy.md"
    assert client.replace_source(collection, "policy.md", [REFUND]).changed == 1
