import cohere
import httpx
import pytest

import chaja
from chaja import limits
from tests.orchestrators import policy_documents

SECTIONS = [f"{each.title}\n{each.text}" for each in policy_documents()]
SHIPPING = next(index for index, text in enumerate(SECTIONS) if text.startswith("택배 교환"))
QUESTION = "택배 배송비는 누가 내나요?"


@pytest.fixture(scope="module")
def connection(orchestrators):
    with httpx.Client(trust_env=False) as http:
        yield {"api_key": "none", "base_url": orchestrators[1].url, "httpx_client": http}


@pytest.fixture(params=[cohere.Client, cohere.ClientV2])
def rerank(request, connection):
    sdk = request.param(**connection)
    return lambda query, documents, **options: (
        sdk.rerank(model="rerank-v3.5", query=query, documents=documents, **options).results
    )


def test_the_order_is_ranks_and_the_scores_fall_from_one_to_zero(rerank, client):
    items = [chaja.Item(str(index), text=text) for index, text in enumerate(SECTIONS)]
    expected = [int(each.id) for each in client.rank(QUESTION, items, listings=False).items]
    results = rerank(QUESTION, SECTIONS)
    assert [each.index for each in results] == expected
    scores = [1, *(each.relevance_score for each in results), 0]
    assert scores == sorted(scores, reverse=True)
    assert [each.index for each in rerank(QUESTION, SECTIONS, top_n=1)] == [SHIPPING]


def test_a_threshold_keeps_the_answer_and_nothing_for_small_talk(rerank):
    def passing(query):
        return [each.index for each in rerank(query, SECTIONS) if each.relevance_score >= 0.5]

    assert passing(QUESTION) == [SHIPPING]
    assert passing("오늘 저녁 메뉴 추천해 줘") == []


def test_blank_documents_come_last(rerank):
    blank = rerank(QUESTION, [" ", SECTIONS[SHIPPING]])[-1]
    assert (blank.index, blank.relevance_score) == (0, 0)
    assert rerank(QUESTION, []) == []


def test_objects_are_ranked_by_their_fields_and_returned(connection):
    documents = [{"text": "자전거", "name": "원목 책상"}, {"text": "책상", "name": "접이식 자전거"}]
    sdk = cohere.Client(**connection)
    best = sdk.rerank(query="자전거", documents=documents, rank_fields=["name"], return_documents=True)
    assert (best.results[0].index, best.results[0].document.text) == (1, "책상")
    assert sdk.rerank(query="자전거", documents=documents).results[0].index == 0


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"query": " "}, "query: must not be empty"),
        ({"documents": ["a", {"name": "a"}]}, "documents.1: needs text"),
        ({"documents": ["", "a" * (limits.TEXT_CHARS + 1)]}, "documents.1: must be at most 20,000"),
        ({"documents": ["a"] * (limits.RANK_ITEMS + 1)}, "at most 2000"),
        ({"top_n": 0}, "top_n"),
    ],
)
def test_a_bad_request_names_its_cause(connection, fields, cause):
    with pytest.raises(cohere.BadRequestError, match=cause):
        cohere.Client(**connection).rerank(**{"query": "자전거", "documents": ["a"]} | fields)
