"""A small shop on the English model, which starts soonest."""

from chaja import Document
from tests.orchestrators import Orchestrator
from tests.services import E5, EmbedService

QUESTION = "Who pays for shipping when I return a parcel?"
POLICY = [
    Document("returns", "The buyer pays for shipping when a parcel is returned.", "Returns", {"year": 2027}),
    Document("deposits", "A deposit is refunded within three days.", "Deposits"),
    Document("meetings", "Meet in a public place during daylight.", "Meetings"),
]


def embedder(folder, port=None, **settings):
    return EmbedService(folder, port, **{"model": E5} | settings)


def orchestrator(folder, target, more_toml="", **settings):
    """Its assistant `shop` answers from the collection `policy`."""
    folder.mkdir(exist_ok=True)
    (folder / "shop.toml").write_text(f'name = "shop"\ncollection = "policy"\nlanguage = "en"\n{more_toml}')
    return Orchestrator(folder, target, [folder / "shop.toml"], **settings)


def filler(count, start=0):
    return [Document(f"lot-{number}", f"Lot {number}") for number in range(start, start + count)]


def embedded_passages(service):
    return service.metric("chaja_retrieval_cache_total", cache="stored", result="miss")


def cosines(service):
    hits = service.client.search("policy", QUESTION, mode="vector", top_k=3).hits
    return {hit.id: hit.signals.vector for hit in hits}
