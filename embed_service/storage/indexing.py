"""Records into searchable entries: split, then find or make each passage's vector."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from embed_service.keys import text_key
from embed_service.models.embedder import Embedder
from embed_service.retrieval.passages import split
from embed_service.retrieval.snapshot import Entry
from embed_service.storage.tables import Record
from embed_service.storage.vectors import VectorIndex

log = logging.getLogger(__name__)

# Stored after each this many, so that an interrupted write resumes where it stopped.
_PASSAGES_A_STEP = 128
_PROGRESS_SECONDS = 5


class Indexed(NamedTuple):
    entry: Entry
    passage_keys: tuple[bytes, ...]


async def index(
    name: str, records: Sequence[Record], embedder: Embedder, vectors: VectorIndex
) -> dict[bytes, Indexed]:
    """By each record's digest."""
    if not records:
        return {}
    documents = await asyncio.to_thread(list, map(Record.document, records))
    passages = await asyncio.to_thread(list, (split(each.title, each.text, embedder) for each in documents))
    keys = await asyncio.to_thread(list, (tuple(text_key(each.text) for each in group) for group in passages))
    texts = {
        key: passage.text
        for own_keys, group in zip(keys, passages, strict=True)
        for key, passage in zip(own_keys, group, strict=True)
    }
    known = await vectors.get(name, texts)
    missing = [key for key in texts if key not in known]

    next_report = time.monotonic() + _PROGRESS_SECONDS
    for done in range(0, len(missing), _PASSAGES_A_STEP):
        if time.monotonic() > next_report:
            log.info("embedding %s: %d of %d passages", name, done, len(missing))
            next_report = time.monotonic() + _PROGRESS_SECONDS
        step = missing[done : done + _PASSAGES_A_STEP]
        made = dict(zip(step, await embedder.embed_to_store([texts[key] for key in step]), strict=True))
        await vectors.put(name, made)
        known |= made

    def assemble() -> dict[bytes, Indexed]:
        return {
            record.digest: Indexed(
                Entry(
                    *(document.id, document.title, document.text, document.source, dict(document.metadata)),
                    *(group, np.array([known[key] for key in own_keys])),
                ),
                own_keys,
            )
            for record, document, group, own_keys in zip(records, documents, passages, keys, strict=True)
        }

    return await asyncio.to_thread(assemble)
