"""Chaja as LangChain's embeddings (`pip install langchain-core`). Copy the class into your app."""

import os

from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore

import chaja


class ChajaEmbeddings(Embeddings):
    """OpenAIEmbeddings sends one model name for both, so it would embed questions as passages."""

    def __init__(self, client: chaja.Client) -> None:
        self.client = client

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [each.values for each in self.client.embed(texts, "passage")]

    def embed_query(self, text: str) -> list[float]:
        return self.client.embed([text], "query")[0].values


if __name__ == "__main__":
    target = os.environ.get("CHAJA_TARGET", chaja.DEFAULT_TARGET)
    with chaja.Client(target, api_key=os.environ.get("CHAJA_API_KEY")) as client:
        passages = ["배송비는 보내는 사람이 부담합니다.", "닉네임은 30일에 한 번 바꿀 수 있습니다."]
        store = InMemoryVectorStore.from_texts(passages, ChajaEmbeddings(client))
        print("found:", store.similarity_search("배송비는 누가 부담해요?", k=1)[0].page_content)
