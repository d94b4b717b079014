"""Records into searchable entries: split, then find or make each passage's vector."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from embed_service import metrics
from embed_service.keys import text_key
from embed_service.models.embedder import Embedder
from embed_service.models.engine import Floats
from embed_service.retrieval.index.snapshot import Entry
from embed_service.retrieval.text.passages import split
from embed_service.storage.tables import Record
from embed_service.storage.threads import in_thread
from embed_service.storage.vectors import VectorIndex

log = logging.getLogger(__name__)

# Stored after each this many, so that an interrupted write resumes where it stopped.
_PASSAGES_A_STEP = 128
# Or one writer of long passages would fill the model's queue, and others would be refused.
_CHARS_A_STEP = 24_000
_PROGRESS_SECONDS = 5
# More than this, and the first report comes at once.
_MANY_PASSAGES = 1_000

_FOUND, _EMBEDDED = (metrics.CACHE.labels("stored", result) for result in ("hit", "miss"))


class Indexed(NamedTuple):
    entry: Entry
    passage_keys: tuple[bytes, ...]


async def index(
    name: str, records: Sequence[Record], embedder: Embedder, vectors: VectorIndex
) -> dict[bytes, Indexed]:
    """By each record's digest."""
    if not records:
        return {}
    documents = await in_thread(list, map(Record.document, records))
    passages = await in_thread(list, (split(each.title, each.text, embedder) for each in documents))
    keys = await in_thread(list, (tuple(text_key(each.text) for each in group) for group in passages))
    texts = {
        key: passage.text
        for own_keys, group in zip(keys, passages, strict=True)
        for key, passage in zip(own_keys, group, strict=True)
    }
    known = await vectors.get(name, texts)
    missing = {key: text for key, text in texts.items() if key not in known}
    _FOUND.inc(len(known))
    _EMBEDDED.inc(len(missing))
    known |= await _embed_and_store(name, missing, embedder, vectors)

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

    return await in_thread(assemble)


async def _embed_and_store(
    name: str, texts: Mapping[bytes, str], embedder: Embedder, vectors: VectorIndex
) -> dict[bytes, Floats]:
    waiting, made = _steps(texts), dict[bytes, Floats]()
    next_report = 0 if len(texts) > _MANY_PASSAGES else time.monotonic() + _PROGRESS_SECONDS

    async def take_steps() -> None:
        nonlocal next_report
        for keys in waiting:
            step = dict(zip(keys, await embedder.embed_to_store([texts[key] for key in keys]), strict=True))
            await vectors.put(name, step)
            made.update(step)
            if time.monotonic() > next_report:
                log.info("embedding %s: %d of %d passages", name, len(made), len(texts))
                next_report = time.monotonic() + _PROGRESS_SECONDS

    # Two at once, so that the model has work while the other step is tokenised or stored.
    async with asyncio.TaskGroup() as steps:
        steps.create_task(take_steps())
        steps.create_task(take_steps())
    return made


def _steps(texts: Mapping[bytes, str]) -> Iterator[list[bytes]]:
    keys, chars = [], 0
    for key, text in texts.items():
        keys.append(key)
        chars += len(text)
        if len(keys) == _PASSAGES_A_STEP or chars >= _CHARS_A_STEP:
            yield keys
            keys, chars = [], 0
    if keys:
        yield keys
