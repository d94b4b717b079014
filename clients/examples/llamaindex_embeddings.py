"""Chaja as LlamaIndex's embedding model (`pip install llama-index-core`). Copy the class into your app."""

import asyncio
import os

from llama_index.core import VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.schema import TextNode
from pydantic import PrivateAttr

import chaja


class ChajaEmbedding(BaseEmbedding):
    """Its methods are the hooks that LlamaIndex documents for a custom model."""

    _client: chaja.Client = PrivateAttr()

    def __init__(self, client: chaja.Client) -> None:
        super().__init__(model_name="chaja", embed_batch_size=100)
        self._client = client

    def _get_query_embedding(self, query: str) -> list[float]:
        return self._client.embed([query], "query")[0].values

    def _get_text_embeddings(self, texts: list[str]) -> list[list[float]]:
        return [each.values for each in self._client.embed(texts, "passage")]

    def _get_text_embedding(self, text: str) -> list[float]:
        return self._get_text_embeddings([text])[0]

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return await asyncio.to_thread(self._get_query_embedding, query)

    async def _aget_text_embeddings(self, texts: list[str]) -> list[list[float]]:
        return await asyncio.to_thread(self._get_text_embeddings, texts)


if __name__ == "__main__":
    target = os.environ.get("CHAJA_TARGET", chaja.DEFAULT_TARGET)
    with chaja.Client(target, api_key=os.environ.get("CHAJA_API_KEY")) as client:
        passages = ["배송비는 보내는 사람이 부담합니다.", "닉네임은 30일에 한 번 바꿀 수 있습니다."]
        nodes = [TextNode(text=text) for text in passages]
        index = VectorStoreIndex(nodes, embed_model=ChajaEmbedding(client))
        print("found:", index.as_retriever().retrieve("배송비는 누가 부담해요?")[0].text)
