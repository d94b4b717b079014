"""Builds snapshots and runs the keyword side with no model."""

import re
import zlib

import numpy as np

from embed_service.retrieval.analysis import analyse, analyse_phrasings
from embed_service.retrieval.index.segment import Entry, StoredDocument
from embed_service.retrieval.index.snapshot import Snapshot
from embed_service.retrieval.query.understanding import understand
from embed_service.retrieval.ranking import keyword_scores
from embed_service.retrieval.text.passages import split
from embed_service.search.setup import load_synonyms

SYNONYMS = load_synonyms(None)


class ThreeCharacterTokens:
    passage_budget = 40

    def token_ends(self, text):
        return [token.end() for token in re.finditer(r"\S{1,3}", text)]


def vector(text):
    values = np.random.default_rng(zlib.crc32(text.encode())).standard_normal(8).astype(np.float32)
    return values / np.linalg.norm(values)


def entry(id, title="", text="", phrasings=(), **metadata):
    passages = split(title, text, ThreeCharacterTokens())
    texts = [*(each.text for each in passages), *phrasings]
    return Entry(
        StoredDocument(id, title, text, "", metadata, tuple(each[1:] for each in passages), b""),
        analyse(title, text),
        analyse_phrasings(phrasings) if phrasings else None,
        np.array([zlib.crc32(each.encode()) for each in texts], "<i8").tobytes(),
        np.array(list(map(vector, texts)), "<f2").tobytes(),
        revision=0,
    )


def snapshot_of(listings):
    """Each listing is "title|text", and is its own id."""
    return Snapshot().apply([entry(each, *each.split("|")) for each in listings], [])


def keyword_search(snapshot, text, synonyms=SYNONYMS, listings=True):
    """The ids that match, best first, and the corrected query."""
    query = understand(text, snapshot.index, synonyms, listings=listings)
    keywords = keyword_scores.score(query, snapshot.index)
    return [snapshot.id_of(row) for row in keywords.leaders(100)], query.corrected
