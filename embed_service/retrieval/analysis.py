"""How a document is analysed for the index. Search and Rank must do it alike."""

from embed_service.retrieval.index.keywords import Keywords, extract
from embed_service.retrieval.listings.roles import assign_roles


def analyse(title: str, text: str) -> Keywords:
    return extract(title, text, assign_roles)
