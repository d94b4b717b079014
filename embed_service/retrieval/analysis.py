"""How a document is analysed for the index. Search and Rank must do it alike."""

from embed_service.retrieval.index.keywords import extract
from embed_service.retrieval.index.postings import Keywords
from embed_service.retrieval.listings.roles import assign_roles


def analyse(title: str, text: str) -> Keywords:
    return extract(title, text, assign_roles)
