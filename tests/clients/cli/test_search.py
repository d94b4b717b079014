"""The search screen: search, rank, suggest and update-metadata."""

import json
import time

import pytest

NOW = int(time.time())
SEOUL, BUSAN = {"city": "서울", "lat": 37.57, "lng": 126.98}, {"city": "부산", "lat": 35.18, "lng": 129.08}
LISTINGS = [
    {"id": "fold", "title": "접이식 자전거", "price": 90_000, "at": NOW, **SEOUL},
    {"id": "road", "title": "로드 자전거", "price": 40_000, "at": NOW - 10**7, **BUSAN},
    {"id": "dry", "title": "위닉스 제습기", "price": 10_000, "phrasings": ["빨래가 안 말라요"], **SEOUL},
]


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "listings.jsonl"
    path.write_text("\n".join(json.dumps(each | {"description": "상태 좋아요"}) for each in LISTINGS))
    return path


@pytest.fixture
def market(cli, file, collection):
    assert cli("index", file, "-c", collection).status == 0
    return lambda command, *arguments: cli(command, "-c", collection, *arguments)


@pytest.fixture(params=["search", "rank"])
def find(request, cli, file):
    if request.param == "rank":
        return lambda query, *options: cli("rank", query, file, *options)
    market = request.getfixturevalue("market")
    return lambda query, *options: market("search", query, "--listings", *options)


def ids(run):
    return [each["id"] for each in run.json.get("hits") or run.json.get("items") or []]


def test_a_page_shows_its_place_counts_and_marks(find):
    out = find("자전거", "--sort", "price:asc", "--offset", 1, "--facet", "city", "--highlights").out
    (row,) = [line for line in out.splitlines() if "자전거" in line]
    assert row.split()[0] == "2"
    assert "접이식 «자전거»  (fold, price 90000)" in row
    assert all(part in out for part in ("Matches: 2\n", "서울 (1)", "부산 (1)"))
    assert "From #3 on, these are only the nearest" in find("자전거").out


def test_conditions_and_unknown_keys_are_reported(find):
    out = find("5만원 이하 자전거").out
    assert 'Condition: 5만원 이하 → {"price": {"$lte": 50000}}' in out
    assert ("로드" in out, "접이식" in out) == (True, False)
    assert "Nothing has the key “citty”" in find("자전거", "--where", '{"citty": "서울"}').err


def test_each_option_reaches_the_service(find):
    def found(*arguments):
        return ids(find(*arguments, "--json"))

    assert found("", "--sort", "price:desc") == ["fold", "road", "dry"]
    assert found("", "--similar-to", "road", "-k", 1) == ["fold"]
    assert found("자전거", "--near", "35.1,129", "--sort", "distance:asc") == ["road", "fold"]
    assert found("자전거", "--near", "35.1,129", "--within-km", 30) == ["road"]
    assert found("자전거", "--near", "35.1,129", "--half-life-km", 5, "-k", 1) == ["road"]
    assert found("자전거", "--recent", "at", "-k", 1) == ["fold"]
    assert found("빨래", "--mode", "keyword", "--matches-only") == ["dry"]
    assert found("빨래", "--mode", "keyword", "--matches-only", "--no-phrasings") == []
    assert "fold" in found("5만원 이하 자전거", "--no-listings")


def test_an_option_that_would_do_nothing_is_refused(run):
    result = run("search", "자전거", "--within-km", 3)
    assert (result.status, "--within-km needs --near" in result.err) == (2, True)


def test_suggestions_stay_inside_the_candidates(market):
    assert market("suggest", "자저", "--json").json == {"suggestions": [{"text": "자전거", "documents": 2}]}
    assert market("suggest", "자저", "--id", "dry").out == "No suggestions.\n"
    assert ids(market("search", "자전거", "--id", "road", "--json")) == ["road"]


def test_metadata_is_updated_and_an_unknown_id_fails(cli, market, collection):
    result = market("update-metadata", "road", "gone", "--set", '{"sold": true}')
    assert (result.status, result.out, "“gone”" in result.err) == (1, "Updated 1 document\n", True)
    assert ids(market("search", "--where", '{"sold": true}', "--json")) == ["road"]
    assert {"name": "sold", "types": ["boolean"]} in cli("collections", collection, "--keys", "--json").json


def test_eval_scores_with_and_without_phrasings(market, tmp_path):
    (sheet := tmp_path / "questions.csv").write_text("question,section\n빨래,dry")
    result = market("eval", sheet, "--mode", "keyword", "--json").json
    assert [result[name]["keyword"]["hit@1"] for name in ("modes", "without_phrasings")] == [1, 0]
    assert "hybrid, no phrasings" in market("eval", sheet).out
