"""Gives documents their vectors in the catalog, embedding only the texts that have none yet."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from chaja import Role
from embed_service import bulk, metrics
from embed_service.keys import text_key
from embed_service.models.embedder import Embedder
from embed_service.retrieval.index.corpus import Spans
from embed_service.retrieval.text.passages import readable, split
from embed_service.storage.derived import KEY_BYTES, Derived, Packed
from embed_service.storage.records import Content, Record
from embed_service.storage.threads import in_thread

log = logging.getLogger(__name__)

# Vectors are stored after every step, so that an interrupted write resumes where it stopped.
_TEXTS_PER_STEP = 128
# Keeps one writer of long passages from filling the model's queue, which would get others refused.
_CHARS_PER_STEP = 24_000
_PROGRESS_SECONDS = 5
# A job larger than this logs its progress from the first step.
_MANY_TEXTS = 1_000

_FOUND, _EMBEDDED = (metrics.CACHE.labels("stored", result) for result in ("hit", "miss"))


class Text(NamedTuple):
    role: Role
    text: str

    @property
    def key(self) -> bytes:
        return text_key(f"{self.role}\0{self.text}")[:KEY_BYTES]


class Cut(NamedTuple):
    """A document as the model reads it: its passages, then its phrasings."""

    spans: Spans
    texts: list[Text]
    vector_keys: bytes

    @classmethod
    def of(cls, content: Content, embedder: Embedder) -> "Cut":
        passages = split(content.title, content.text, embedder)
        texts = [Text("passage", passage.text) for passage in passages]
        # A phrasing is compared with queries, as one of them.
        texts += [Text("query", readable(phrasing)) for phrasing in content.all_phrasings]
        spans = tuple((passage.start, passage.end) for passage in passages)
        return cls(spans, texts, b"".join(text.key for text in texts))


class VectorMaker:
    def __init__(self, embedder: Embedder, derived: Derived) -> None:
        self._embedder = embedder
        self._derived = derived
        # Takes a collection's name and passages, and gives the vectors that it has of them.
        self.find_elsewhere: Callable[[str, list[str]], Awaitable[dict[str, bytes]]] | None = None

    async def prepare(self, name: str, records: Sequence[Record], earlier: Iterable[Record]) -> None:
        """Stores the records' vectors. Those of the `earlier` records are used again where they fit."""
        stored = await in_thread(self._derived.vector_keys, name, [each.search_key for each in records])
        if new := [record for record in records if record.search_key not in stored]:
            await self.make(name, await self.cut(new), [record.search_key for record in earlier])

    async def cut(self, records: Sequence[Record]) -> dict[bytes, Cut]:
        """By search key."""
        cuts = ((record.search_key, Cut.of(record.decode(), self._embedder)) for record in records)
        return dict(await bulk.collect(cuts))

    async def make(
        self, name: str, cuts: Mapping[bytes, Cut], earlier: Iterable[bytes]
    ) -> dict[bytes, Packed]:
        """`earlier` holds search keys whose stored vectors may be of use."""
        stored = await in_thread(self._derived.vectors, name, earlier)
        known = dict(await bulk.collect(pair for packed in stored.values() for pair in packed.each()))
        total, done = sum(len(cut.texts) for cut in cuts.values()), 0
        next_report = 0 if total > _MANY_TEXTS else time.monotonic() + _PROGRESS_SECONDS
        waiting, made = _document_steps(cuts), dict[bytes, Packed]()

        async def take_steps() -> None:
            nonlocal done, next_report
            for step in waiting:
                texts = {text.key: text for cut in step.values() for text in cut.texts}
                if self.find_elsewhere:
                    passages = [text.text for text in texts.values() if text.role == "passage"]
                    found = await self.find_elsewhere(name, passages)
                    known.update({Text("passage", text).key: halves for text, halves in found.items()})
                missing = [text for key, text in texts.items() if key not in known]
                _FOUND.inc(len(texts) - len(missing))
                known.update(await self._embed(missing))
                packed = {key: _pack(cut, known) for key, cut in step.items()}
                await in_thread(self._derived.put_vectors, name, packed)
                made.update(packed)
                done += sum(len(cut.texts) for cut in step.values())
                if time.monotonic() > next_report:
                    log.info("embedding %s: %d of %d passages and phrasings", name, done, total)
                    next_report = time.monotonic() + _PROGRESS_SECONDS

        # Two at once, so that the model has work while the other step is tokenised or stored.
        try:
            async with asyncio.TaskGroup() as steps:
                steps.create_task(take_steps())
                steps.create_task(take_steps())
        except ExceptionGroup as failures:
            # The caller's status depends on the cause, such as a full disk.
            raise failures.exceptions[0] from None
        return made

    async def _embed(self, texts: Sequence[Text]) -> dict[bytes, bytes]:
        _EMBEDDED.inc(len(texts))
        made: dict[bytes, bytes] = {}
        for role in {text.role for text in texts}:
            for step in _text_steps(text for text in texts if text.role == role):
                vectors = await self._embedder.embed_to_store([text.text for text in step], role)
                made |= {
                    text.key: each.astype("<f2").tobytes() for text, each in zip(step, vectors, strict=True)
                }
        return made


def _pack(cut: Cut, known: Mapping[bytes, bytes]) -> Packed:
    return Packed(len(cut.spans), cut.vector_keys, b"".join(known[text.key] for text in cut.texts))


def _document_steps(cuts: Mapping[bytes, Cut]) -> Iterator[dict[bytes, Cut]]:
    step, count = {}, 0
    for key, cut in cuts.items():
        step[key] = cut
        count += len(cut.texts)
        if count >= _TEXTS_PER_STEP:
            yield step
            step, count = {}, 0
    if step:
        yield step


def _text_steps(texts: Iterable[Text]) -> Iterator[list[Text]]:
    step, chars = [], 0
    for text in texts:
        step.append(text)
        chars += len(text.text)
        if chars >= _CHARS_PER_STEP:
            yield step
            step, chars = [], 0
    if step:
        yield step
