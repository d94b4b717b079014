from tests.orchestrator.http.samples import Sample

READ_KEY = {"embed", "search", "rank"}
SAMPLES = {
    "search": Sample({"collection": "orchestrator-pets", "query": "구토", "where": {"species": "dog"}}),
    "rank": Sample({"query": "자전거", "items": [{"id": "1", "title": "자전거"}], "mode": "keyword"}),
    "embed": Sample({"model": "query", "input": "자전거"}),
}
