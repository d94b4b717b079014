"""Kills both services with SIGKILL at random moments during writes, and checks what each restart holds.

    python -m benchmarks.durability [--kills 50] [--seed 0]

Every acknowledged write must be there, the one in flight whole or absent, and every vector the right one.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np

import chaja
from tests.orchestrators import Orchestrator
from tests.services import E5, EmbedService

WORDS = "bicycle kettle refund parcel deposit camera sofa guitar lamp tent coupon invoice helmet".split()  # noqa: SIM905


class Writer:
    """Writes to a place of its own, one call at a time, and knows the two states that a kill may leave."""

    def __init__(self, name, seed):
        self.name = name
        self.random = random.Random(f"{name}{seed}")
        self.acknowledged = self.in_flight = {}

    def sentence(self):
        return f"{' '.join(self.random.choices(WORDS, k=4))} {self.random.randrange(10**6)}"

    def write_until_killed(self, service):
        count = 0
        while True:
            try:
                self.write(service)
            except (chaja.Unavailable, httpx.TransportError):
                return count
            self.acknowledged = self.in_flight
            count += 1

    def check(self, service):
        """Says what became of the write in flight."""
        found = self.read(service)
        assert found in (self.acknowledged, self.in_flight), f"{self.name}: a write is lost or torn"
        outcome = "absent" if found == self.acknowledged else "whole"
        self.acknowledged = self.in_flight = found
        return outcome


class DocumentWriter(Writer):
    def write(self, service):
        ids = [str(id) for id in self.random.sample(range(60), self.random.randint(1, 30))]
        texts = {id: self.sentence() for id in ids}
        documents = [chaja.Document(id, text, source="file") for id, text in texts.items()]
        match self.random.choice(["upsert", "replace", "delete"] if self.acknowledged else ["upsert"]):
            case "upsert":
                self.in_flight = self.acknowledged | texts
                service.client.upsert(self.name, documents)
            case "replace":
                self.in_flight = texts
                service.client.replace_source(self.name, "file", documents)
            case "delete":
                self.in_flight = {id: text for id, text in self.acknowledged.items() if id not in texts}
                service.client.delete(self.name, ids)

    def read(self, service):
        client = service.client
        try:
            texts = {each.id: each.text for each in client.list_documents(self.name).documents}
        except chaja.NotFound:
            return {}
        query = self.sentence()
        hits = client.search(self.name, query, top_k=100, mode="vector").hits
        assert {hit.id: hit.text for hit in hits} == texts, f"{self.name}: searches differ from the catalog"
        [asked] = client.embed([query], "query")
        for hit, fresh in zip(hits, client.embed([hit.text for hit in hits], "passage"), strict=True):
            error = abs(hit.signals.vector - np.dot(asked.values, fresh.values))
            assert error < 0.01, f"{self.name}: {hit.id} has another text's vector"
        return texts


class ConversationWriter(Writer):
    def write(self, service):
        if self.acknowledged and self.random.random() < 0.05:
            self.in_flight = {}
            service.http.delete(f"/v1/users/{self.name}").raise_for_status()
        else:
            message = self.sentence()
            self.in_flight = self.acknowledged | {len(self.acknowledged): message}
            service.send("shop", self.name, self.name, message)

    def read(self, service):
        conversations = service.http.get(f"/v1/users/{self.name}").raise_for_status().json()["conversations"]
        messages = [message for each in conversations for message in each["messages"]]
        assert [each["role"] for each in messages] == ["user", "assistant"] * (len(messages) // 2)
        return dict(enumerate(message["content"] for message in messages[::2]))


def survive(folder, kills, seed=0):
    """Raises on the first fault, and otherwise returns counts."""
    assistant = folder / "shop.toml"
    assistant.write_text('name = "shop"\ncollection = "documents-0"')
    documents = [DocumentWriter(f"documents-{number}", seed) for number in range(3)]
    conversations = [ConversationWriter(f"conversations-{number}", seed) for number in range(2)]
    moments, counts = random.Random(seed), Counter()
    for killed in range(kills + 1):
        with (
            ThreadPoolExecutor(len(documents + conversations)) as pool,
            EmbedService(folder, model=E5) as embedder,
            Orchestrator(folder, embedder.target, [assistant]) as orchestrator,
        ):
            groups = {
                "documents": (embedder.wait_until_listening(), documents),
                "conversations": (orchestrator.wait_until_listening(), conversations),
            }
            if killed:
                for kind, (service, writers) in groups.items():
                    counts.update(f"{kind}: in flight, {writer.check(service)}" for writer in writers)
                counts["Chroma rebuilt"] += "rebuilding" in embedder.log
            if killed == kills:
                break
            running = [
                (kind, pool.submit(writer.write_until_killed, service))
                for kind, (service, writers) in groups.items()
                for writer in writers
            ]
            # The orchestrator first: without the other service it would mostly wait, not write.
            for service in (orchestrator, embedder):
                time.sleep(moments.uniform(0.1, 0.8))
                service.kill()
            for kind, writing in running:
                counts[f"{kind}: acknowledged"] += writing.result()
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        counts = survive(Path(folder), arguments.kills, arguments.seed)
    print(f"{arguments.kills} kills of each service: nothing lost, nothing torn")
    for name, count in sorted(counts.items()):
        print(f"{count:6}  {name}")


if __name__ == "__main__":
    main()
