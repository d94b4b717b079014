"""How a document is analysed for the index. Search and Rank must do it alike."""

from collections.abc import Sequence

from embed_service.retrieval.index.keywords import extract, without_names
from embed_service.retrieval.index.postings import Keywords
from embed_service.retrieval.listings.roles import assign_roles


def analyse(title: str, text: str) -> Keywords:
    return extract(title, text, assign_roles)


def analyse_phrasings(phrasings: Sequence[str]) -> Keywords:
    """Terms without names, so that no correction or suggestion can come from a phrasing."""
    found = extract("", "\n" + "\n".join(phrasings), lambda *_: ())
    return without_names(found)
