from tests.orchestrator.http.samples import Sample

WRITTEN = {"collection": "sampled-json"}
SCREEN = {"query": "5만원 이하 자전거", "sort": ["price:asc"], "facets": ["price"], "highlights": True}
BICYCLE = {"id": "1", "title": "자전거", "metadata": {"price": 30_000}, "phrasings": ["출퇴근용 탈것"]}

READ_KEY = {"embed", "search", "rank", "suggest"}
SAMPLES = {
    "search": Sample({"collection": "orchestrator-pets", "query": "구토", "where": {"species": "dog"}}),
    "rank": Sample({"items": [BICYCLE], **SCREEN}),
    "suggest": Sample({"collection": "orchestrator-pets", "query": "구"}),
    "embed": Sample({"model": "query", "input": "자전거"}),
    "upsertDocuments": Sample({"documents": [BICYCLE]}, WRITTEN),
    "updateMetadata": Sample({"updates": {"1": {"sold": True}, "unknown": {"price": None}}}, WRITTEN),
    "deleteDocuments": Sample({"ids": ["1"]}, WRITTEN),
}
