"""Sections and columns that are left out by name, without a mark in the file."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from chaja_ingest.marks import MARKER, is_marked
from service_kit.text import normalize


def name_key(name: str) -> str:
    """Names match whatever their case, spaces, brackets and punctuation."""
    folded = normalize("NFKC", MARKER.sub("", name)).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded


def digest(name: str) -> str:
    return hashlib.sha256(name_key(name).encode(errors="replace")).hexdigest()[:32]


@dataclass(slots=True)
class Exclusions:
    """One file's excluded sections or columns, and which of them were met while reading it."""

    names: list[str] = field(default_factory=list)
    # Digests of the names that were excluded when the source was last stored.
    remembered: frozenset[str] = frozenset()
    matched_names: set[str] = field(default_factory=set)
    # Digests of the names that were left out.
    excluded: set[str] = field(default_factory=set)
    _kept: list[tuple[str, ...]] = field(default_factory=list)

    @property
    def published(self) -> dict[str, str]:
        """The other names, by their digests."""
        return {digest(each[0]): max(each, key=len) for each in self._kept if not any(map(is_marked, each))}

    def select(self, candidates: Iterable[tuple[str, ...]]) -> list[bool]:
        """Whether to leave out each candidate, given as all the names of one section or column.

        Only its first name is remembered, so that must not be a number: an edit may renumber 제9조.
        """
        candidates = list(candidates)
        wanted = {
            name_key(spelling): name for name in self.names for spelling in (name, name.split(" > ")[-1])
        }
        chosen = set(self.remembered)
        for lasting, *others in candidates if wanted else []:
            if names := {wanted[key] for key in map(name_key, (lasting, *others)) if key in wanted}:
                self.matched_names |= names
                chosen.add(digest(lasting))
        if not chosen:
            self._kept += candidates
            return [False] * len(candidates)
        digests = [digest(candidate[0]) for candidate in candidates]
        self.excluded |= chosen.intersection(digests)
        self._kept += [names for names, each in zip(candidates, digests, strict=True) if each not in chosen]
        return [each in chosen for each in digests]
