"""Callers that know what a service must hold after it is killed."""

import random
from dataclasses import replace

import httpx
import numpy as np

import chaja

WORDS = "bicycle kettle refund parcel deposit camera sofa guitar lamp tent coupon invoice helmet".split()  # noqa: SIM905
IDS = [str(number) for number in range(24)]
PHRASINGS = ("phrasings", "written_phrasings", "pinned_phrasings")


class Writer:
    """Writes to a place of its own, one call at a time, and knows the two states that a kill may leave."""

    def __init__(self, name, seed):
        self.name = name
        self.random = random.Random(f"{name}{seed}")
        self.acknowledged = self.in_flight = {}

    def sentence(self):
        return f"{' '.join(self.random.choices(WORDS, k=4))} {self.random.randrange(10**6)}"

    def write_until_killed(self, service):
        """Returns the kind of each acknowledged write."""
        kinds = []
        while True:
            try:
                kinds.append(self.write(service))
            except (chaja.Unavailable, httpx.TransportError):
                return kinds
            self.acknowledged = self.in_flight

    def check(self, service):
        """Says what became of the write in flight."""
        found = self.read(service)
        assert found in (self.acknowledged, self.in_flight), f"{self.name}: a write is lost or torn"
        outcome = "absent" if found == self.acknowledged else "whole"
        self.acknowledged = self.in_flight = found
        return outcome


class DocumentWriter(Writer):
    def write(self, service):
        kinds = [self.upsert, self.replace, self.delete, self.update_metadata, self.pin, self.write_phrasings]
        kind = self.random.choice(kinds) if self.acknowledged else self.upsert
        kind(service.client)
        return kind.__name__.replace("_", " ")

    def some(self, ids):
        return self.random.sample(sorted(ids), self.random.randint(1, min(12, len(ids))))

    def new_documents(self):
        """Each as it will be read back: an edit keeps only the pinned phrasings."""
        return {
            id: chaja.Document(
                id,
                self.sentence(),
                metadata={"lot": self.random.randrange(100)},
                source="file",
                phrasings=tuple(self.sentence() for _ in range(self.random.randint(0, 1))),
                pinned_phrasings=self.acknowledged[id].pinned_phrasings if id in self.acknowledged else (),
            )
            for id in self.some(IDS)
        }

    def expect(self, changes):
        changed = {id: replace(self.acknowledged[id], **fields) for id, fields in changes.items()}
        self.in_flight = self.acknowledged | changed

    def upsert(self, client):
        documents = self.new_documents()
        self.in_flight = self.acknowledged | documents
        client.upsert(self.name, documents.values())

    def replace(self, client):
        self.in_flight = self.new_documents()
        client.replace_source(self.name, "file", self.in_flight.values())

    def delete(self, client):
        ids = self.some(IDS)
        self.in_flight = {id: each for id, each in self.acknowledged.items() if id not in ids}
        client.delete(self.name, ids)

    def update_metadata(self, client):
        updates = {id: {"price": self.random.randrange(10**6)} for id in self.some(self.acknowledged)}
        self.expect({id: {"metadata": self.acknowledged[id].metadata | new} for id, new in updates.items()})
        client.update_metadata(self.name, updates)

    def pin(self, client):
        id, phrasing = self.some(self.acknowledged)[0], self.sentence()
        self.expect({id: {"pinned_phrasings": (phrasing,)}})
        client.pin_phrasings(self.name, id, [phrasing], self.acknowledged[id].pinned_phrasings)

    def write_phrasings(self, client):
        claims = client.claim_unphrased(self.name, 4, lease_seconds=1).claims
        written = [(claim, (self.sentence(),)) for claim in claims]
        self.expect({claim.document.id: {"written_phrasings": own} for claim, own in written})
        assert client.write_phrasings(self.name, written) == len(written)

    def read(self, service):
        client = service.client
        try:
            stored = {each.id: _with_tuples(each) for each in client.list_documents(self.name).documents}
        except chaja.NotFound:
            return {}
        query = self.sentence()
        hits = client.search(self.name, query, top_k=100, mode="vector").hits
        assert {hit.id: (hit.text, hit.metadata) for hit in hits} == {
            id: (each.text, each.metadata) for id, each in stored.items()
        }, f"{self.name}: searches differ from the catalog"
        [asked] = client.embed([query], "query")
        for hit, fresh in zip(hits, client.embed([hit.text for hit in hits], "passage"), strict=True):
            error = abs(hit.signals.vector - np.dot(asked.values, fresh.values))
            assert error < 0.01, f"{self.name}: {hit.id} has another text's vector"
        for id, each in stored.items():
            for phrasing in (*each.phrasings, *each.written_phrasings, *each.pinned_phrasings):
                found = client.search(self.name, phrasing.split()[-1], mode="keyword").hits
                assert id in [hit.id for hit in found], f"{self.name}: a phrasing of {id} is not searched"
        return stored


def _with_tuples(document):
    return replace(document, **{kind: tuple(getattr(document, kind)) for kind in PHRASINGS})


class ConversationWriter(Writer):
    def write(self, service):
        if self.acknowledged and self.random.random() < 0.05:
            self.in_flight = {}
            service.http.delete(f"/v1/users/{self.name}").raise_for_status()
            return "delete"
        message = self.sentence()
        self.in_flight = self.acknowledged | {len(self.acknowledged): message}
        service.send("shop", self.name, self.name, message)
        return "message"

    def read(self, service):
        conversations = service.http.get(f"/v1/users/{self.name}").raise_for_status().json()["conversations"]
        messages = [message for each in conversations for message in each["messages"]]
        assert [each["role"] for each in messages] == ["user", "assistant"] * (len(messages) // 2)
        return dict(enumerate(message["content"] for message in messages[::2]))
