"""The word table, which is most of a model. Only the rows of tokens that occur are held in memory."""

import os
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from embed_service.models.engine import Floats

WORDS_FILE = "words.f16"


class WordTable:
    """Not a memory map, because the system would bring in up to 2 MB around each row."""

    def __init__(self, folder: Path, width: int) -> None:
        self._file = os.open(folder / WORDS_FILE, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)
        self._row_bytes = width * np.dtype(np.float16).itemsize
        count = os.fstat(self._file).st_size // self._row_bytes
        # Filled from the top, in order of first use. The rest takes no memory.
        self._rows = np.empty((count, width), np.float16)
        self._places: dict[int, int] = {}
        self._reading = threading.Lock()

    def __call__(self, ids: Sequence[int]) -> Floats:
        try:
            places = [self._places[token] for token in ids]
        except KeyError:
            places = self._read(ids)
        return self._rows.take(places, axis=0).astype(np.float32)

    def _read(self, ids: Sequence[int]) -> list[int]:
        with self._reading:
            for token in ids:
                if token not in self._places:
                    row = os.pread(self._file, self._row_bytes, token * self._row_bytes)
                    self._rows[len(self._places)] = np.frombuffer(row, np.float16)
                    self._places[token] = len(self._places)
        return [self._places[token] for token in ids]


def save_words(words: Floats, folder: Path) -> None:
    words.astype(np.float16).tofile(folder / WORDS_FILE)
