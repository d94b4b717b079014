"""Embeds a question and two passages with OpenAI's client (`pip install openai`)."""

import os

from openai import OpenAI

url = os.environ.get("CHAJA_URL", "http://127.0.0.1:8080")
# The client insists on a key. A server without keys ignores it.
client = OpenAI(base_url=f"{url}/v1", api_key=os.environ.get("CHAJA_API_KEY") or "none")

passages = ["배송비는 보내는 사람이 부담합니다.", "닉네임은 30일에 한 번 바꿀 수 있습니다."]
query = client.embeddings.create(model="query", input="택배비는 누가 내요?").data[0].embedding
for each in client.embeddings.create(model="passage", input=passages).data:
    cosine = sum(a * b for a, b in zip(query, each.embedding, strict=True))
    print(f"cosine {cosine:.3f}: {passages[each.index]}")
