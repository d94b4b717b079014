from dataclasses import replace

import pytest

from chaja import Document, InvalidRequest, Item, limits

NEED = "장마철에 집이 눅눅해요"
ITEMS = [
    Item("sofa", "2인용 소파", phrasings=["거실에 둘 의자"]),
    Item("dry", "위닉스 제습기", phrasings=[NEED, "곰팡이 방지"]),
    Item("xm4", "소니 WH-1000XM4", phrasings=["소니 헤드폰", "WH-1000XM5 전 모델"]),
    Item("xm5", "소니 WH-1000XM5"),
    Item("umbrella", "우산"),
]


@pytest.fixture(params=["Search", "Rank"])
def find(request, client, collection):
    if request.param == "Rank":
        return lambda query, **options: client.rank(query, ITEMS, **options).items
    client.upsert(collection, [Document(each.id, "", each.title, phrasings=each.phrasings) for each in ITEMS])
    return lambda query, **options: client.search(collection, query, **options).hits


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_a_phrasing_finds_its_document_and_is_never_shown(find, mode):
    found = find(NEED, mode=mode, highlights=True)
    assert found[0].id == "dry"
    assert found[0].highlights.title == found[0].highlights.text == []
    assert "눅눅" not in repr(found)


def test_a_phrasing_makes_a_question_answerable(find):
    assert [each.id for each in find(NEED, dynamic_top_k=True)] == ["dry"]


def test_only_a_document_with_phrasings_has_their_signal(find):
    signals = {each.id: each.signals.phrasing for each in find(NEED)}
    assert signals["dry"] == pytest.approx(1, abs=0.02)
    assert signals["umbrella"] is None


def test_an_exact_name_without_phrasings_wins(find):
    assert find("WH-1000XM5")[0].id == "xm5"


def test_switched_off_they_have_no_effect(find, client):
    bare = client.rank(NEED, [replace(each, phrasings=()) for each in ITEMS]).items
    off = find(NEED, use_phrasings=False)
    assert {each.id: each.score for each in off} == pytest.approx({e.id: e.score for e in bare}, abs=0.03)
    assert all(each.signals.phrasing is None and each.signals.keyword == 0 for each in off)


def test_a_phrasing_gives_no_correction_or_suggestion(client, collection):
    client.upsert(collection, [Document("dry", "제습기", phrasings=["곰팡이 방지"])])
    assert client.search(collection, "ㄱㅍㅇ").corrected_query == ""
    assert client.suggest(collection, "곰") == []


def test_too_many_phrasings_are_refused(client):
    with pytest.raises(InvalidRequest, match=r"too many phrasings in items\[0\]"):
        client.rank("책상", [Item("a", "책상", phrasings=list(map(str, range(limits.PHRASINGS + 1))))])
