"""A document as the catalog stores it."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from embed_service.keys import text_key


@dataclass(slots=True)
class Content:
    title: str
    text: str
    metadata: dict[str, Any]
    # The app's own. None stands for a field that is left out of the JSON.
    phrasings: list[str] | None = None
    # An empty list too means that the writing is done.
    written: list[str] | None = None
    pinned: list[str] | None = None

    @property
    def all_phrasings(self) -> list[str]:
        return list(dict.fromkeys([*(self.phrasings or ()), *(self.pinned or ()), *(self.written or ())]))

    @property
    def version(self) -> str:
        """Names the title and the text, which written phrasings were written for."""
        return _key_of(self.title, self.text).hex()


class Record(NamedTuple):
    id: str
    source: str
    # Covers the whole document: equal digests mean that nothing changed.
    digest: bytes
    content: str
    # Covers what is embedded and analysed.
    search_key: bytes
    # Of the commit that stored it.
    revision: int = 0

    @classmethod
    def encode(cls, id: str, source: str, content: Content) -> Self:
        fields = {name: value for name in Content.__slots__ if (value := getattr(content, name)) is not None}
        text = json.dumps(fields, ensure_ascii=False, sort_keys=True)
        search_key = _key_of(content.title, content.text, *content.all_phrasings)
        return cls(id, source, text_key(f"{id}\0{source}\0{text}"), text, search_key)

    @property
    def size(self) -> int:
        """Roughly its bytes in a reply."""
        return len(f"{self.id}{self.source}{self.content}".encode())

    def decode(self) -> Content:
        return Content(**json.loads(self.content))


def _key_of(*texts: str) -> bytes:
    return text_key(json.dumps(texts, ensure_ascii=False))
