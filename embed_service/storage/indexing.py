"""Records into searchable entries: split, then find or make each passage's vector."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping, Sequence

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

# Vectors are stored after every step, so that an interrupted write resumes where it stopped.
_PASSAGES_PER_STEP = 128
# Keeps one writer of long passages from filling the model's queue, which would get others refused.
_CHARS_PER_STEP = 24_000
_PROGRESS_SECONDS = 5
# A job larger than this logs its progress from the first step.
_MANY_PASSAGES = 1_000

_FOUND, _EMBEDDED = (metrics.CACHE.labels("stored", result) for result in ("hit", "miss"))


async def index(
    name: str, records: Sequence[Record], embedder: Embedder, vectors: VectorIndex
) -> dict[bytes, Entry]:
    """Each record's entry, by the record's digest."""
    if not records:
        return {}
    contents = await in_thread(list, map(Record.decode, records))
    passages = await in_thread(list, (split(title, text, embedder) for title, text, _ in contents))
    texts = await in_thread(lambda: {text_key(each.text): each.text for own in passages for each in own})
    known = await vectors.get(name, texts)
    missing = {key: text for key, text in texts.items() if key not in known}
    _FOUND.inc(len(known))
    _EMBEDDED.inc(len(missing))
    known |= await _embed_and_store(name, missing, embedder, vectors)

    def assemble() -> dict[bytes, Entry]:
        entries = {}
        for record, (title, text, metadata), own in zip(records, contents, passages, strict=True):
            own_vectors = np.array([known[text_key(each.text)] for each in own])
            entries[record.digest] = Entry(record.id, title, text, record.source, metadata, own, own_vectors)
        return entries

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
        if len(keys) == _PASSAGES_PER_STEP or chars >= _CHARS_PER_STEP:
            yield keys
            keys, chars = [], 0
    if keys:
        yield keys
