"""Scoring and ordering with no model: seeded random vectors stand in for it."""

import numpy as np
import pytest

from embed_service.retrieval.index.corpus import Nearness
from embed_service.retrieval.query.understanding import understand
from embed_service.retrieval.ranking import keyword_scores, order
from embed_service.retrieval.ranking.calibration import calibrate
from embed_service.search import scoring
from embed_service.search.request import Request
from embed_service.search.scope import narrow
from tests.embed_service.retrieval.building import SYNONYMS, snapshot_of, vector

CALIBRATION = calibrate(*(np.array([vector(f"{kind}{n}") for n in range(30)]) for kind in "qas"))


@pytest.mark.parametrize("query", ["소파", "원목 책상", "냉장고"])
def test_a_vector_index_s_candidates_score_as_in_a_scan(query):
    snapshot = snapshot_of(f"{thing} {n}" for n in range(100) for thing in ("가죽 소파", "책상", "원목 의자"))
    request = Request(query, 10, is_stored=True)
    scope = narrow(snapshot, request, SYNONYMS)
    keywords = keyword_scores.score(understand(query, scope.index, SYNONYMS), scope.index)
    everything = scoring.scan(scope, vector(query))
    nearest = np.sort(np.argsort(-everything.passages)[:100])

    def best(nearness):
        ranking = scoring.score(scope, request, keywords, nearness, vector(query), CALIBRATION).ranking
        leaders = ranking.take(order.leading([-ranking.scores], 10))
        return dict(zip(leaders.rows.tolist(), leaders.scores.tolist(), strict=True))

    assert best(Nearness(nearest, everything.passages[nearest], None)) == pytest.approx(best(everything))


@pytest.mark.parametrize("seed", range(40))
def test_the_leading_rows_are_those_of_a_full_sort(seed):
    random = np.random.default_rng(seed)
    size, count = random.integers(0, 60), random.integers(1, 20)
    keys = [random.integers(0, 5, size).astype(float) for _ in range(random.integers(1, 3))]
    names = list(map(str, random.permutation(size)))
    for name_of in None, names.__getitem__:
        expected = sorted(zip(*keys, map(name_of or int, range(size)), range(size), strict=True))
        assert order.leading(keys, count, name_of).tolist() == [place for *_, place in expected[:count]]


def matching(query, listings):
    snapshot = snapshot_of(listings)
    request = Request(query, 10, listings=True)
    scope = narrow(snapshot, request, SYNONYMS)
    keywords = keyword_scores.score(understand(query, scope.index, SYNONYMS, listings=True), scope.index)
    scored = scoring.score(scope, request, keywords, None, None, CALIBRATION)
    return [snapshot.id_of(row) for row in scored.ranking.rows[scored.is_match]]


@pytest.mark.parametrize(
    ("query", "listing"),
    [
        ("시디즈", "해리포터 시리즈|"),
        ("잠수함", "보석함|"),
        ("테슬라 3", "플립 3|"),
        ("아이폰 20", "아이폰 12|"),
    ],
)
def test_a_far_guess_a_stray_term_or_another_model_makes_no_match(query, listing):
    assert matching(query, [listing, "우산|"]) == []


@pytest.mark.parametrize("query", ["노틉", "노트뷱", "ㄴㅌㅂ", "중고 노트북", "노트북 팝니다"])
def test_a_likely_guess_or_sales_talk_still_matches(query):
    assert matching(query, ["노트북|", "중고 노트북 팝니다|", "우산|"]) == ["노트북|", "중고 노트북 팝니다|"]


@pytest.mark.parametrize(
    "mention", ["소파|제습기 옆에 두고 써서 뽀송해요", "양말 나이키 아디다스 냉장고 제습기 노트북 텐트|"]
)
def test_a_mention_matches_only_where_no_listing_offers_the_thing(mention):
    assert matching("제습기", [mention, "위닉스 제습기|"]) == ["위닉스 제습기|"]
    assert matching("제습기", [mention, "우산|"]) == [mention]
