"""The plain design: sentence-transformers and in-memory Chroma behind gRPC, one model call for each request.

Runs in its own venv: python plain_server.py MODEL_FOLDER torch|openvino PORT QUERY_PREFIX PASSAGE_PREFIX
"""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import chromadb
import grpc
from chromadb.config import Settings
from sentence_transformers import SentenceTransformer

from chaja.v1 import retrieval_pb2 as pb
from chaja.v1 import retrieval_pb2_grpc as pb_grpc


class Plain(pb_grpc.RetrievalServicer):
    def __init__(self, folder, backend, query_prefix, passage_prefix):
        self.model = SentenceTransformer(folder, backend=backend, device="cpu")
        self.prefixes = {pb.TEXT_ROLE_QUERY: query_prefix, pb.TEXT_ROLE_PASSAGE: passage_prefix}
        self.chroma = chromadb.EphemeralClient(Settings(anonymized_telemetry=False))
        self.collections = {}

    def encode(self, texts, role):
        texts = [self.prefixes[role] + text for text in texts]
        return self.model.encode(texts, normalize_embeddings=True, show_progress_bar=False)

    def Embed(self, request, context):
        vectors = self.encode(request.texts, request.role)
        return pb.EmbedResponse(embeddings=[pb.Embedding(values=each) for each in vectors.tolist()])

    def Upsert(self, request, context):
        collection = self.collections[request.collection] = self.chroma.get_or_create_collection(
            request.collection, configuration={"hnsw": {"space": "cosine"}}
        )
        texts = [f"{each.title}\n{each.text}" for each in request.documents]
        ids = [each.id for each in request.documents]
        collection.upsert(ids=ids, embeddings=self.encode(texts, pb.TEXT_ROLE_PASSAGE), documents=texts)
        return pb.UpsertResponse()

    def Search(self, request, context):
        query = self.encode([request.query], pb.TEXT_ROLE_QUERY)
        found = self.collections[request.collection].query(query, n_results=request.top_k or 10)
        rows = zip(found["ids"][0], found["documents"][0], found["distances"][0], strict=True)
        return pb.SearchResponse(hits=[pb.Hit(id=id, text=text, score=1 - far) for id, text, far in rows])

    def Rank(self, request, context):
        [query] = self.encode([request.query], pb.TEXT_ROLE_QUERY)
        texts = [f"{item.title} {item.text}" for item in request.items]
        scores = self.encode(texts, pb.TEXT_ROLE_PASSAGE) @ query
        order = (-scores).argsort().tolist()
        return pb.RankResponse(items=[pb.RankedItem(id=request.items[i].id, score=scores[i]) for i in order])


class OneAtATime(Plain):
    """The OpenVINO backend has a single inference request, which fails when two threads use it."""

    lock = threading.Lock()

    def encode(self, texts, role):
        with self.lock:
            return super().encode(texts, role)


if __name__ == "__main__":
    folder, backend, port, *prefixes = sys.argv[1:]
    server = grpc.server(ThreadPoolExecutor(16))
    kind = OneAtATime if backend == "openvino" else Plain
    pb_grpc.add_RetrievalServicer_to_server(kind(folder, backend, *prefixes), server)
    server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    server.wait_for_termination()
