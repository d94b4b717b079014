import math

import grpc
import pytest

from chaja import Document, InvalidRequest, limits
from chaja.v1 import retrieval_pb2 as pb
from chaja.v1.retrieval_pb2_grpc import RetrievalStub

REFUND = "교환한 물품은 받은 날부터 7일 안에 고객센터로 사진을 보내면 반품할 수 있습니다."
FILLER = " ".join(f"제{number}조 회원은 서비스를 성실하게 이용해야 합니다." for number in range(90))
POLICY = [
    Document("return", REFUND, "반품", {"team": "지원", "version": 1}, "policy.md"),
    Document("card", "법인카드는 총무팀에서 발급한다", "카드", {"team": "총무", "tags": ["경비"]}),
    Document("leave", "연차는 입사 첫해에 11일입니다.", "휴가", {"team": "인사"}),
    Document("parking", "주차권은 안내 데스크에서 받습니다.", "주차"),
    Document("password", "비밀번호를 다섯 번 틀리면 계정이 잠깁니다.", "계정"),
    Document("terms", f"{FILLER} 분쟁은 서울중앙지방법원이 관할합니다.", "약관"),
]


@pytest.fixture(scope="module")
def search(client):
    client.upsert("search-policy", POLICY)
    return lambda query, **options: client.search("search-policy", query, **options)


def ids(result):
    return [hit.id for hit in result.hits]


def test_a_hit_carries_its_document_and_signals(search):
    hit = search("반품은 며칠 안에 하나요?").hits[0]
    assert Document(hit.id, hit.text, hit.title, hit.metadata, hit.source) == POLICY[0]
    assert hit.signals.keyword > 0
    assert 0 < hit.signals.vector <= 1
    assert 0 < hit.signals.coverage <= 1
    assert hit.signals.rerank is None
    assert not hit.truncated


def test_each_mode_runs_only_its_own_stage(search):
    [by_keyword] = search("총무팀", mode="keyword").hits
    assert (by_keyword.id, by_keyword.signals.vector) == ("card", None)
    by_vector = search("How many vacation days do I get?", mode="vector").hits[0]
    assert (by_vector.id, by_vector.signals.keyword) == ("leave", None)


def test_meaning_decides_when_no_word_matches(search):
    assert ids(search("I forgot my login and am locked out"))[0] == "password"


def test_a_corrected_query_is_reported(search):
    result = search("qlalfqjsgh")
    assert (ids(result)[0], result.corrected_query) == ("password", "비밀번호")


def test_the_end_of_a_long_document_is_found_and_excerpted(search):
    hit = search("분쟁이 생기면 어느 법원으로 가나요?").hits[0]
    assert hit.text.endswith("서울중앙지방법원이 관할합니다.")
    assert hit.text in POLICY[-1].text
    assert len(hit.text) <= 2_000
    assert hit.truncated


def test_a_filter_applies_before_ranking(search):
    assert ids(search("반품", top_k=1, where={"tags": {"$contains": "경비"}})) == ["card"]
    assert ids(search("반품", where={"version": {"$gte": 1.2}})) == []


def test_dynamic_top_k_returns_what_is_worth_it(search):
    assert ids(search("법인카드 발급", dynamic_top_k=True)) == ["card"]
    assert ids(search("김치찌개 맛있게 끓이는 법", dynamic_top_k=True)) == []


def test_reranking_scores_the_leading_hits(search):
    hits = search("반품은 며칠 안에 하나요?", rerank=True).hits
    assert hits[0].id == "return"
    assert hits[0].signals.rerank == max(hit.signals.rerank for hit in hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


@pytest.mark.parametrize("dynamic_top_k", [False, True])
def test_reranking_adds_no_hit_to_a_keyword_search(search, dynamic_top_k):
    options = {"mode": "keyword", "rerank": True, "dynamic_top_k": dynamic_top_k}
    [hit] = search("총무팀", **options).hits
    assert hit.id == "card"
    assert hit.signals.rerank is not None
    assert search("vacation", **options).hits == []


def test_copies_do_not_fill_the_top_hits(client, collection):
    copies = [Document(f"copy-{n}", REFUND + "!" * n, "반품") for n in range(12)]
    others = [
        Document("number", REFUND.replace("7일", "14일"), "반품"),
        Document("negation", REFUND.replace("있습니다", "없습니다"), "반품"),
    ]
    client.upsert(collection, [*copies, *others, *POLICY[1:4]])
    found = ids(client.search(collection, "반품 기간", top_k=3, distinct=True))
    assert sorted(id.split("-")[0] for id in found) == ["copy", "negation", "number"]
    assert len(client.search(collection, "반품 기간", top_k=50, distinct=True).hits) == 6
    assert len(client.search(collection, "반품 기간", top_k=50).hits) == 17


def test_a_near_copy_that_adds_a_word_of_the_query_is_kept(client, collection):
    branches = [Document(city, f"{city} 지점에서 {REFUND}") for city in ("서울", "부산", "대전")]
    client.upsert(collection, [*branches, *POLICY[1:4]])
    found = client.search(collection, "서울과 부산 지점의 반품", top_k=2, distinct=True)
    assert set(ids(found)) == {"서울", "부산"}


@pytest.mark.parametrize("size", [0, 1, 2])
def test_tiny_collections_and_nonsense(client, collection, size):
    client.upsert(collection, POLICY[:size])
    for query in ("쀍뛟", "?!", "회의👩‍💻 일정"):
        hits = client.search(collection, query).hits
        assert len(hits) == size
        assert all(math.isfinite(hit.score) and hit.signals.keyword == 0 for hit in hits)
        assert client.search(collection, query, mode="keyword", rerank=True, dynamic_top_k=True).hits == []


@pytest.mark.parametrize(
    ("query", "options", "cause"),
    [
        ("  ", {}, "query is empty"),
        ("가" * (limits.QUERY_CHARS + 1), {}, "the limit is"),
        ("반품", {"top_k": limits.TOP_K + 1}, "top_k"),
        ("반품", {"where": {"team": {"$like": "지"}}}, r"where\.team\.\$like"),
    ],
    ids=["blank", "long", "top_k", "filter"],
)
def test_bad_input_names_the_cause(search, query, options, cause):
    with pytest.raises(InvalidRequest, match=cause):
        search(query, **options)


def test_a_filter_that_is_present_but_empty_is_refused(embed_service, search):
    stub = RetrievalStub(embed_service.channel)
    for call, request in [
        (stub.Search, pb.SearchRequest(collection="search-policy", query="반품", where={})),
        (stub.Suggest, pb.SuggestRequest(collection="search-policy", query="반", where={})),
        (stub.Rank, pb.RankRequest(query="반품", where={})),
    ]:
        with pytest.raises(grpc.RpcError, match="where is present but empty"):
            call(request)
