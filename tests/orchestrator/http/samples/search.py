from tests.orchestrator.http.samples import Sample

WRITTEN = {"collection": "sampled-json"}
SCREEN = {"query": "5만원 이하 자전거", "sort": ["price:asc"], "facets": ["price"], "highlights": True}
BICYCLE = {"id": "1", "title": "자전거", "metadata": {"price": 30_000}, "phrasings": ["출퇴근용 탈것"]}

READ_KEY = {"embed", "search", "rank", "suggest", "listKeys", "rerank", "rerankV2"}
SAMPLES = {
    "search": Sample({"collection": "orchestrator-pets", "query": "구토", "where": {"species": "dog"}}),
    "rank": Sample({"items": [BICYCLE], **SCREEN}),
    "suggest": Sample({"collection": "orchestrator-pets", "query": "구"}),
    "rerank": Sample(
        {"query": "자전거", "documents": ["자전거", {"text": "책상"}], "return_documents": True}
    ),
    "rerankV2": Sample({"model": "chaja", "query": "자전거", "documents": ["자전거"], "top_n": 1}),
    "embed": Sample({"model": "query", "input": "자전거"}),
    "upsertDocuments": Sample({"documents": [BICYCLE]}, WRITTEN),
    "updateMetadata": Sample({"updates": {"1": {"sold": True}, "unknown": {"price": None}}}, WRITTEN),
    "deleteDocuments": Sample({"ids": ["1"]}, WRITTEN),
}
