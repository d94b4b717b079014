import pytest

from chaja import InvalidRequest, Item, limits
from chaja.v1 import retrieval_pb2 as pb
from embed_service.models.embedder import Embedder
from embed_service.models.scheduler import Scheduler
from embed_service.models.spec import embedder_spec
from embed_service.rpc.queries.items import ItemReader
from embed_service.search import setup
from embed_service.search.item_cache import ItemCache
from embed_service.settings import Settings
from tests.services import E5

ITEMS = [
    Item("helmet", "자전거 헬멧", "자전거 탈 때 한 번 썼어요"),
    Item("wanted", "자전거 구해요", "출퇴근용 자전거 찾습니다"),
    Item("bike", "삼천리 하이브리드 자전거", "기어 21단"),
    Item("fridge", "삼성 냉장고", "소음 없어요"),
    Item("tent", text="코베아 4인용 텐트"),
    Item("desk", "원목 책상"),
]


def ids(result):
    return [item.id for item in result.items]


@pytest.mark.parametrize("query", ["자전거", "ㅈㅈㄱ", "wkwjsrj", "자정거"])
def test_the_thing_itself_comes_first(client, query):
    result = client.rank(query, ITEMS)
    assert ids(result)[0] == "bike"
    assert sorted(ids(result)) == sorted(item.id for item in ITEMS)


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_equal_items_are_all_kept_in_request_order(client, mode):
    twins = [Item(str(number), "원목 책상", "튼튼해요") for number in range(37, 0, -1)]
    assert ids(client.rank("책상", twins, mode=mode)) == [item.id for item in twins]


def test_an_edited_item_is_ranked_by_its_new_text(client):
    client.warm_items(ITEMS)
    assert ids(client.rank("유모차", [*ITEMS[:-1], Item("desk", "휴대용 유모차")], top_k=1)) == ["desk"]


def test_dynamic_top_k_and_reranking(client):
    assert ids(client.rank("냉장고", ITEMS, dynamic_top_k=True)) == ["fridge"]
    best = client.rank("자전거", ITEMS, rerank=True).items[0]
    assert best.id == "bike"
    assert best.signals.rerank is not None


def test_no_items_rank_as_nothing(client):
    assert client.rank("자전거", []).items == []


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([ITEMS[0], ITEMS[0]], "duplicate id"),
        ([ITEMS[0], Item("blank", " ")], r"items\[1\] is empty"),
        ([Item("long", "가", "나" * limits.TEXT_CHARS)], "the limit is"),
        ([Item(str(number), "책상") for number in range(limits.RANK_ITEMS + 1)], "too many items"),
    ],
)
def test_bad_items_name_the_cause(client, items, cause):
    with pytest.raises(InvalidRequest, match=cause):
        client.rank("자전거", items)


@pytest.fixture(scope="module")
def english_model():
    settings = Settings(model=E5)
    with Scheduler(settings) as scheduler:
        yield Embedder.load(embedder_spec(settings), scheduler, settings)


async def test_the_item_cache_keeps_recent_items_within_its_bytes(english_model):
    cache = ItemCache(english_model, capacity=20_000)
    kept, dropped = await cache.get([("bike", ""), ("desk", "")])
    for number in range(20):
        await cache.get([("bike", ""), (f"item {number}", "")])
    assert 0 < cache.size <= 20_000
    again = await cache.get([("bike", ""), ("desk", "")])
    assert again[0] is kept
    assert again[1] is not dropped


async def test_vectors_count_for_less_in_a_language_that_the_model_lacks(english_model, tmp_path):
    measured = await setup.calibrations(english_model, tmp_path)
    assert measured["ko"].weight < 0.2 < 0.5 < measured["en"].weight
    assert await setup.calibrations(english_model, tmp_path) == measured


def test_the_fingerprint_follows_the_synonyms(tmp_path):
    (tmp_path / "synonyms.txt").write_text("책상, 데스크", "utf-8")
    bundled, extended = map(setup.load_synonyms, (None, tmp_path / "synonyms.txt"))
    assert setup.fingerprint(bundled, "") != setup.fingerprint(extended, "")


def test_the_fingerprint_reads_code_in_sub_folders(tmp_path):
    (tmp_path / "text").mkdir()
    (tmp_path / "text" / "words.py").write_text("WORD_CHARS = 24")
    assert setup.source_of(tmp_path) == "WORD_CHARS = 24"


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("자전거", ["자전거 구해요", "삼천리 자전거 팝니다"]),
        ("아이폰", ["아이폰 케이스", "아이폰 충전기", "아이폰 13 판매합니다"]),
    ],
)
def test_the_listing_rules_work_on_a_short_list(client, query, titles):
    assert ids(client.rank(query, [Item(title, title) for title in titles]))[0] == titles[-1]


def test_the_same_list_with_new_metadata_is_filtered_by_it(client):
    for is_sold, expected in (False, ["desk"]), (True, []):
        items = [Item("desk", "원목 책상", metadata={"sold": is_sold})]
        assert ids(client.rank("책상", items, where={"sold": False})) == expected


def test_a_synonym_inside_another_name_is_no_match(client):
    items = [Item("jacket", "아디다스 파이어버드"), Item("buds", "무선이어버드")]
    assert ids(client.rank("이어폰", items, matches_only=True)) == ["buds"]


def test_known_items_in_a_new_order_keep_their_scores_and_tie_in_that_order(client):
    twins = [Item(name, "원목 책상") for name in "abc"]
    first, second = (client.rank("책쌍", items) for items in (twins + ITEMS, (twins + ITEMS)[::-1]))
    scores = [{item.id: item.score for item in result.items} for result in (first, second)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)
    assert [id for id in ids(first) if id in "abc"] == ["a", "b", "c"]
    assert [id for id in ids(second) if id in "abc"] == ["c", "b", "a"]


async def test_items_are_read_again_once_their_memory_is_full(english_model, monkeypatch):
    monkeypatch.setattr("embed_service.rpc.queries.items.REMEMBERED_BYTES", 2_000)
    reader = ItemReader(ItemCache(english_model))
    messages = [pb.Item(id=str(n), title=f"item {n}", metadata={"price": n}) for n in range(10)]
    for sent in messages, messages[::-1], messages[3:]:
        items = await reader.ranked(sent)
        assert [items.document(row).title for row in range(len(sent))] == [each.title for each in sent]
        assert [each["price"] for each in items.columns[0].metadata] == list(map(int, items.ids))
