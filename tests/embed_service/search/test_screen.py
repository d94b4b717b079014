"""Most tests here run twice: over a stored collection, and over the same listings sent as items."""

import math
from dataclasses import replace

import pytest

from chaja import Document, InvalidRequest, Item, Near, NotFound, Recent, limits

DAY = 86_400
SEOUL, SUWON, BUSAN = ({"lat": a, "lng": b} for a, b in [(37.57, 126.98), (37.26, 127.03), (35.18, 129.08)])
LISTINGS = {
    "lg": ("LG 제습기 팔아요", {"price": 90_000, "tags": ["가전", "여름"], "at": 100 * DAY, **BUSAN}),
    "winix": ("위닉스 제습기", {"price": 50_000, "tags": ["가전", "가전"], "at": 80 * DAY, **SUWON}),
    "mini": ("미니제습기", {"price": 20_000, "sold": True, "at": 93 * DAY, **SEOUL}),
    "unpriced": ("삼성 제습기", {"sold": False}),
    "wanted": ("제습기 구해요", {"price": 1}),
    "sofa": ("2인용 소파", {"price": 100, "tags": ["가구"], "at": 100 * DAY, **SEOUL}),
    "buds": ("무선 이어폰", {"price": 30_000, "colour": "white"}),
    "costly": ("소니 이어폰", {"price": 200_000, "colour": "black"}),
    "case": ("에어팟 케이스", {"price": 3_000}),
    "airpods": ("에어팟 2세대", {"price": 70_000}),
    **{f"twin-{number:02}": ("원목 책상", {"price": 10_000}) for number in range(12)},
}
DEHUMIDIFIERS = {"lg", "winix", "mini", "unpriced", "wanted"}
DOCUMENTS = [Document(id, "", title, metadata) for id, (title, metadata) in LISTINGS.items()]
STORED = "screen-listings"


@pytest.fixture(scope="module", autouse=True)
def stored(client):
    client.upsert(STORED, DOCUMENTS[::-1])


@pytest.fixture(params=["Search", "Rank"])
def find(request, client):
    items = [Item(each.id, each.title, metadata=each.metadata) for each in DOCUMENTS]

    def find(query, **options):
        options = {"top_k": 50, "listings": False} | options
        if request.param == "Search":
            return client.search(STORED, query, **options)
        return client.rank(query, items, **options)

    return find


def results(reply):
    return reply.hits if hasattr(reply, "hits") else reply.items


def ids(reply):
    return [each.id for each in results(reply)]


def by_id(reply):
    return {each.id: each for each in results(reply)}


def test_the_matches_come_first_and_the_rest_after_them(find):
    reply = find("제습기")
    assert (reply.total, set(ids(reply)[:5]), len(ids(reply))) == (5, DEHUMIDIFIERS, len(LISTINGS))
    assert set(ids(find("제습기", matches_only=True))) == DEHUMIDIFIERS
    assert find("위닉스 제습기").total == 1


@pytest.mark.parametrize("query", ["쀍뛟쒫", "qzxvbnk", "?!"])
def test_nonsense_matches_nothing(find, query):
    reply = find(query, facets=["tags"])
    assert (reply.total, ids(reply), reply.facets) == (0, [], {"tags": []})


def test_a_sort_orders_only_the_matches_and_puts_a_missing_value_last(find):
    assert ids(find("제습기", sort=["price:asc"])) == ["wanted", "mini", "winix", "lg", "unpriced"]
    assert ids(find("제습기", sort=["price:desc"])) == ["lg", "winix", "mini", "wanted", "unpriced"]
    assert ids(find("이어폰", sort=["colour:asc"])) == ["costly", "buds"]
    everything = ids(find("제습기", sort=["price:asc"], matches_only=False))
    assert everything.index("sofa") > everything.index("unpriced")


def test_with_listings_a_wanted_ad_is_no_match_and_the_rule_shows(find):
    assert ids(find("제습기", sort=["price:asc"], listings=True))[0] == "mini"
    assert sum(by_id(find("제습기", listings=True))["wanted"].signals.adjustments.values()) < 0
    assert by_id(find("제습기"))["wanted"].signals.adjustments == {}


def test_facets_count_each_match_once_on_every_page(find):
    facets = find("제습기", facets=["tags", "sold"], top_k=1, offset=2).facets
    assert [(each.value, each.count) for each in facets["tags"]] == [("가전", 2), ("여름", 1)]
    assert [(each.value, each.count) for each in facets["sold"]] == [(False, 1), (True, 1)]


def test_an_empty_query_browses(find):
    reply = find("", where={"price": {"$gte": 70_000}}, sort=["price:desc"])
    assert (ids(reply), reply.total) == (["costly", "lg", "airpods"], 3)


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("책상", {}),
        ("책상", {"rerank": True}),
        ("책상", {"mode": "keyword", "sort": ["price:asc"]}),
        ("제습기", {"recent": Recent("at"), "near": Near(37.5, 127, half_life_km=30)}),
        ("", {"sort": ["price:asc", "at:desc"]}),
    ],
)
def test_pages_join_up_to_the_whole_list(find, query, options):
    pages = [find(query, top_k=4, offset=offset, **options) for offset in range(0, 28, 4)]
    assert [id for page in pages for id in ids(page)] == ids(find(query, **options))
    assert len({page.total for page in pages}) == 1


def test_ties_do_not_depend_on_the_order_of_writes(find):
    assert ids(find("책상", top_k=3, mode="keyword")) == ["twin-00", "twin-01", "twin-02"]


def test_distinct_pages_join_up(client):
    pages = [client.search(STORED, "책상", top_k=3, offset=at, distinct=True) for at in range(0, 15, 3)]
    joined = [id for page in pages for id in ids(page)]
    assert joined == ids(client.search(STORED, "책상", top_k=50, distinct=True))
    assert len(joined) == len(LISTINGS) - 11


def test_the_recent_boost_halves_with_age_and_lifts_nothing_unrelated(find):
    reply = find("제습기", recent=Recent("at"))
    plain, boosted = by_id(find("제습기")), by_id(reply)
    lg, mini = (boosted[id].signals.adjustments["recent"] / plain[id].score for id in ("lg", "mini"))
    assert mini == pytest.approx(lg / 2)
    assert boosted["lg"].score == pytest.approx(plain["lg"].score * (1 + lg))
    assert boosted["unpriced"].signals.adjustments == {}
    assert set(ids(reply)[:5]) == DEHUMIDIFIERS


def test_near_filters_sorts_and_boosts(find):
    here = Near(SEOUL["lat"], SEOUL["lng"])
    reply = find("제습기", near=replace(here, within_km=50), sort=["distance:desc"])
    assert ids(reply) == ["winix", "mini"]
    assert [each.signals.distance_km for each in results(reply)] == pytest.approx([34.8, 0], abs=0.1)
    boosted = by_id(find("제습기", near=replace(here, half_life_km=20)))
    assert boosted["mini"].signals.adjustments["near"] > boosted["winix"].signals.adjustments["near"] > 0
    assert boosted["unpriced"].signals.distance_km is None


def test_conditions_are_obeyed_and_reported_only_with_listings(find):
    reply = find("5만원 이하 이어폰", listings=True, matches_only=True)
    assert ids(reply) == ["buds"]
    assert [(each.text, each.where) for each in reply.conditions] == [
        ("5만원 이하", {"price": {"$lte": 50_000}})
    ]
    reply = find("에어팟 케이스 말고", listings=True, matches_only=True)
    assert (ids(reply), reply.conditions[0].without) == (["airpods"], "케이스")
    assert set(ids(find("천원 이하", listings=True))) == {"wanted", "sofa"}
    assert find("5만원 이하 이어폰").conditions == []


def test_a_price_is_no_condition_where_nothing_has_one(client):
    reply = client.rank("5만원 이하 이어폰", [Item("desk", "책상"), Item("buds", "이어폰")])
    assert (ids(reply), reply.conditions) == (["buds", "desk"], [])


def test_highlights_include_repairs(find):
    assert by_id(find("wptmqrl", highlights=True))["lg"].highlights.title == [(3, 6)]
    assert by_id(find("제습기"))["lg"].highlights is None


def test_similar_listings(find):
    assert ids(find("", similar_to="buds", top_k=1)) == ["costly"]
    assert "mini" not in ids(find("", similar_to="mini"))
    assert ids(find("", similar_to="mini", where={"sold": False})) == ["unpriced"]
    with pytest.raises(NotFound, match="similar_to"):
        find("", similar_to="gone")


def test_unknown_keys_are_named(find):
    reply = find("제습기", where={"prise": {"$lt": 5}, "sold": True}, sort=["date:asc"], facets=["tags"])
    assert (ids(reply), reply.unknown_keys) == ([], ["prise", "date"])


def test_ids_choose_the_candidates(client):
    reply = client.search(STORED, "제습기", ids=["sofa", "lg", "lg", "gone", ""])
    assert (ids(reply), reply.total) == (["lg", "sofa"], 1)
    assert ids(client.search(STORED, "제습기", ids=[])) == []
    assert ids(client.search(STORED, "제습기", ids=["lg", "mini"], where={"sold": True})) == ["mini"]


def test_suggestions_stay_inside_the_filter(client):
    assert client.suggest(STORED, "제스")[0].text == "제습기"
    assert client.suggest(STORED, "제스", where={"colour": "white"}) == []
    assert client.suggest(STORED, "제스", ids=["lg", "sofa"])[0].documents == 1


def test_keys_follow_the_living_documents(client, collection):
    client.upsert(
        collection, [*DOCUMENTS[5:], Document("odd", "기타", metadata={"price": "나눔", "x": True})]
    )
    assert {key.name: key.types for key in client.list_keys(collection)}["price"] == ["number", "text"]
    client.delete(collection, ["odd"])
    keys = {key.name: key.types for key in client.list_keys(collection)}
    assert (keys["price"], keys["tags"], "x" in keys) == (["number"], ["list"], False)


@pytest.mark.parametrize("query", ["제습기", "ㄴㄱㅁㅅ", "췌장암 진단", "5만원 이하 소파", "눅눅한 집", ""])
def test_documents_outside_the_filter_shape_nothing(client, collection, query):
    ours = [replace(each, metadata={**each.metadata, "tenant": "a"}) for each in DOCUMENTS[:8]]
    ours[0] = replace(ours[0], phrasings=["집이 눅눅해요"])
    metadata = {"tenant": "b", "tags": ["비밀"], "at": 200 * DAY}
    theirs = [
        Document(f"b{n}", "남궁민수 췌장암 진단 제습기", "", metadata, "", ["눅눅한 집"]) for n in range(9)
    ]
    options = {"where": {"tenant": "a"}, "facets": ["tags"], "recent": Recent("at"), "matches_only": False}
    replies = []
    for documents in ours, theirs:
        client.upsert(collection, documents)
        replies.append(client.search(collection, query, listings=True, highlights=True, **options))
    alone, beside = (replace(reply, revision="", hits=ids(reply)) for reply in replies)
    assert alone == beside
    assert [hit.score for hit in replies[1].hits] == pytest.approx(
        [hit.score for hit in replies[0].hits], abs=1e-5
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sort": ["price"]}, r"sort\[0\] must be like price:asc"),
        ({"sort": ["a:asc"] * (limits.SORT_KEYS + 1)}, "too many sort keys"),
        ({"facets": [""]}, r"facets\[0\] is empty"),
        ({"facets": ["a"] * (limits.FACETS + 1)}, "too many facets"),
        ({"offset": limits.OFFSET + 1}, "offset is"),
        ({"recent": Recent("")}, "recent.key is empty"),
        ({"recent": Recent("at", -1)}, "half_life_days"),
        ({"near": Near(127, 37)}, "near.latitude is 127"),
        ({"near": Near(37, 127, math.nan)}, "near.within_km"),
        ({"similar_to": "lg"}, "only one"),
    ],
)
def test_bad_options_name_the_cause(find, options, cause):
    with pytest.raises(InvalidRequest, match=cause):
        find("제습기", **options)
