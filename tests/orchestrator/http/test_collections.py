"""A marketplace's backend that speaks only JSON."""

import time
import uuid

import pytest

SEOUL = {"lat": 37.5665, "lng": 126.978}
BUSAN = {"lat": 35.1796, "lng": 129.0756}
LISTINGS = [
    {"id": "fold", "title": "접이식 자전거", "metadata": {"price": 90_000, "city": "서울", **SEOUL}},
    {"id": "road", "title": "로드 자전거", "metadata": {"price": 40_000, "city": "부산", **BUSAN}},
    {
        "id": "dry",
        "title": "위닉스 제습기",
        "phrasings": ["빨래가 안 말라요"],
        "metadata": {"at": time.time()},
    },
]


class Market:
    def __init__(self, http):
        self.http, self.name = http, f"json-{uuid.uuid4().hex}"
        self.path = f"/v1/collections/{self.name}"

    def write(self, action="", **body):
        return self.http.post(f"{self.path}/documents{action}", json=body)

    def search(self, query="", **options):
        return self.http.post("/v1/search", json={"collection": self.name, "query": query, **options}).json()

    def ids(self, query="", **options):
        return [hit["id"] for hit in self.search(query, **options)["hits"]]


@pytest.fixture
def market(keyless, client):
    market = Market(keyless.http)
    revision = market.write(documents=LISTINGS).json()["revision"]
    assert revision == client.get_collection(market.name).revision
    yield market
    client.drop_collection(market.name)


def test_a_screen_comes_in_one_reply(market):
    found = market.search("자전거", sort=["price:asc"], facets=["city"], highlights=True, top_k=1, offset=1)
    (hit,) = found["hits"]
    assert (hit["id"], hit["highlights"]["title"], found["total"]) == ("fold", [[4, 7]], 2)
    assert {each["value"]: each["count"] for each in found["facets"]["city"]} == {"서울": 1, "부산": 1}


def test_candidates_are_narrowed(market):
    assert market.ids("자전거", ids=["road"]) == ["road"]
    assert market.ids("자전거", ids=[]) == []
    assert market.ids("5만원 이하 자전거", listings=True) == ["road"]
    assert market.ids("자전거", near={"latitude": 37.5, "longitude": 127, "within_km": 20}) == ["fold"]
    assert market.ids(similar_to="fold", top_k=1) == ["road"]
    assert market.search("자전거", where={"citty": "서울"})["unknown_keys"] == ["citty"]


def test_an_apps_phrasings_are_searched_and_never_shown(market):
    found = market.search("빨래", mode="keyword", recent={"key": "at"})
    assert [hit["id"] for hit in found["hits"]] == ["dry"]
    assert found["hits"][0]["signals"]["adjustments"]["recent"] > 0
    assert "말라요" not in str(found)
    assert market.ids("빨래", mode="keyword", use_phrasings=False) == []


def test_suggestions_and_keys(market):
    body = {"collection": market.name, "query": "자저", "where": {"city": "서울"}}
    assert market.http.post("/v1/suggest", json=body).json() == {
        "suggestions": [{"text": "자전거", "documents": 1}]
    }
    assert {"name": "price", "types": ["number"]} in market.http.get(f"{market.path}/keys").json()["keys"]


def test_a_listing_is_marked_sold_and_then_deleted(market):
    updates = {"road": {"sold": True, "lat": None, "lng": None}, "gone": {"sold": True}}
    assert market.write("/metadata", updates=updates).json()["unknown_ids"] == ["gone"]
    (hit,) = market.search(where={"sold": True})["hits"]
    assert hit["metadata"] == {"price": 40_000, "city": "부산", "sold": True}
    assert market.write("/delete", ids=["road", "gone"]).json() == {"deleted": 1}
    assert market.ids(where={"sold": True}) == []


@pytest.mark.parametrize(
    ("action", "body", "cause"),
    [
        ("", {"documents": [{"id": "a", "text": "a", "phrasings": "b"}]}, "documents.0.phrasings"),
        ("", {"documents": [{"id": "a", "text": "a", "price": 1}]}, "documents.0.price: unknown key"),
        ("", {"documents": LISTINGS * 2}, "duplicate document id"),
        ("/metadata", {"updates": {"road": "sold"}}, "updates.road"),
        ("/delete", {"ids": "road"}, "ids"),
    ],
)
def test_a_bad_write_names_its_cause(market, action, body, cause):
    response = market.write(action, **body)
    assert response.status_code == 400
    assert cause in response.json()["error"]["message"]
