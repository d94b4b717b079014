"""Drafts: a file's sections or rows, before they are given ids and become documents."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from chaja import Document, limits
from chaja_ingest.errors import FileError


@dataclass(frozen=True, slots=True)
class Draft:
    title: str
    text: str
    metadata: dict[str, Any] = field(default_factory=dict)
    # The id that a sheet gives the row.
    id: str = ""
    phrasings: tuple[str, ...] = ()


@dataclass(slots=True)
class Drafts:
    drafts: list[Draft] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Places where the result looks wrong, for a person to check.
    warnings: list[str] = field(default_factory=list)
    # The columns that were left out because they look private, each with the reason. Also in `left_out`.
    private_columns: dict[str, str] = field(default_factory=dict)
    # Why each of these gave no drafts, in a workbook whose other sheets did.
    skipped_sheets: list[FileError] = field(default_factory=list)


def to_documents(drafts: list[Draft], source: str, *, own_ids: bool) -> list[Document]:
    """Ids come from titles, not positions, so an insertion changes no other id."""
    documents = []
    repeats: Counter[str] = Counter()
    given = {draft.id for draft in drafts if own_ids}
    for draft in drafts:
        name = f"{source}#{draft.id or draft.title or _digest(draft.text)}"
        if len(name) > limits.ID_CHARS - 10:
            name = f"{name[: limits.ID_CHARS - 30]}~{_digest(name)}"
        unique = draft.id if draft.id and own_ids else name
        while unique in given and not (draft.id and own_ids):
            repeats[name] += 1
            unique = f"{name} ({repeats[name] + 1})"
        given.add(unique)
        title, text = draft.title, draft.text
        if len(title) > limits.TITLE_CHARS:
            title, text = title[: limits.TITLE_CHARS - 1] + "…", f"{title}\n{text}"
        documents.append(Document(unique, text, title, draft.metadata, source, draft.phrasings))
    return documents


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
