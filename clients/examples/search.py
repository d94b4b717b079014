"""Stores a few listings, searches them with a filter, ranks items of its own and embeds a query."""

import os

import chaja

COLLECTION = "chaja-example"
LISTINGS = [
    chaja.Document("1", "출퇴근에 두 달 탔어요.", title="접이식 자전거", metadata={"price": 90_000}),
    chaja.Document("2", "카본 프레임입니다.", title="로드 자전거", metadata={"price": 800_000}),
    chaja.Document("3", "물이 빨리 끓어요.", title="전기 주전자", metadata={"price": 8_000}),
]

target = os.environ.get("CHAJA_TARGET", chaja.DEFAULT_TARGET)
with chaja.Client(target, api_key=os.environ.get("CHAJA_API_KEY")) as client:
    client.upsert(COLLECTION, LISTINGS)
    for hit in client.search(COLLECTION, "자전거", top_k=1, where={"price": {"$lte": 100_000}}).hits:
        print("found:", hit.title, hit.metadata)
    client.drop_collection(COLLECTION)

    items = [chaja.Item("kettle", "전기 주전자"), chaja.Item("chair", "접이식 캠핑 의자")]
    print("ranked:", *(item.id for item in client.rank("캠핑용품", items).items))

    (embedding,) = client.embed(["캠핑용품"], role="query")
    print("dimensions:", len(embedding.values))
