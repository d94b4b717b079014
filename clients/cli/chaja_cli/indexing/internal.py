"""Decides what never leaves the client."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from chaja_cli.errors import FileError
from chaja_cli.indexing.headings import LEGAL, Heading
from chaja_cli.readers.content import UNCLOSED_COMMENT, Line, tidy
from chaja_cli.readers.marker import MARKER, is_marked

_LOOK_AHEAD = 100
# Word turns the two hyphens into a dash.
_COMMENT_EDGE = re.compile("(<!(?:--|[–—])|(?:--|[–—])>)")


def name_key(name: str) -> str:
    """Names match whatever their case, spaces, brackets and punctuation."""
    folded = unicodedata.normalize("NFKC", MARKER.sub("", name)).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded


def digest(name: str) -> str:
    return hashlib.sha256(name_key(name).encode(errors="replace")).hexdigest()[:32]


@dataclass(slots=True)
class Exclusions:
    """One file's excluded sections or columns, and which of them were met while reading it."""

    names: list[str] = field(default_factory=list)
    remembered: frozenset[str] = frozenset()
    matched_names: set[str] = field(default_factory=set)
    # Digests: of what was left out, and of what was not.
    excluded: set[str] = field(default_factory=set)
    published: dict[str, str] = field(default_factory=dict)

    def select(self, candidates: Iterable[tuple[str, ...]]) -> list[bool]:
        """Each candidate is a part's lasting name, then the other names that it answers to.

        Only the lasting name is remembered: after an edit, 제9조 may be another article.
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
        digests = [digest(candidate[0]) for candidate in candidates]
        for candidate, each in zip(candidates, digests, strict=True):
            if each in chosen:
                self.excluded.add(each)
            elif not any(map(is_marked, candidate)):
                self.published[each] = max(candidate, key=len)
        return [each in chosen for each in digests]


def without_comments(lines: Iterable[Line]) -> Iterator[Line]:
    """Drops <!-- comments -->, in any format and across lines. One that holds only the mark leaves it."""
    inside = False
    for line in lines:
        if (not inside and "<!" not in line.text) or (line.level and inside and is_marked(line.text)):
            yield line
            continue
        kept = []
        for piece in _COMMENT_EDGE.split(line.text):
            if _COMMENT_EDGE.fullmatch(piece) and piece.endswith(">") == inside:
                inside = not inside
            elif not inside or MARKER.fullmatch(piece.strip()):
                kept.append(piece)
        if text := tidy(" ".join(kept)):
            yield replace(line, text=text)
    if inside:
        raise FileError(UNCLOSED_COMMENT)


def refuse_stray_mark(text: str, place: str) -> None:
    if mark := MARKER.search(text):
        raise stray_mark(text[max(0, mark.start() - 20) : mark.end() + 20], place)


def stray_mark(around: str, place: str) -> FileError:
    return FileError(
        f"an internal mark stands outside a recognised heading ({place}: “{tidy(around)}”), so it is "
        "unclear what to leave out; move it into the section's heading, or remove it"
    )


def hidden_headings(headings: list[Heading], exclusions: Exclusions) -> list[bool]:
    """Which headings are internal or under one that is. In doubt, an internal section runs on."""
    named = exclusions.select(
        (
            each.label if any(map(str.isalnum, each.label)) else each.title,
            each.title,
            each.ordinal or each.title,
        )
        for each in headings
    )
    hidden = [False] * len(headings)
    end = enclosing = 0
    for index, heading in enumerate(headings):
        if (heading.is_internal or named[index]) and index >= end:
            end = _end(headings, index, enclosing)
        hidden[index] = index < end
        enclosing = heading.level or enclosing
    return hidden


def _end(headings: list[Heading], start: int, enclosing: int) -> int:
    first, successor = headings[start], _successor(headings, start)
    for index in range(start + 1, len(headings)):
        heading, unclear = headings[index], False
        if heading.doubtful:
            continue
        if first.level and heading.level:
            ends, unclear = heading.level <= first.level, heading.nesting > first.nesting
        elif first.number and _are_peers(first, heading):
            ends, unclear = heading is successor, heading.number > first.number + 1
        elif first.level:
            ends = first.kind in LEGAL and heading.kind in LEGAL and heading.word_rank < first.word_rank
        else:
            ends = 0 < heading.level <= enclosing or (
                heading.kind != "styled" and heading.word_rank <= first.rank
            )
            unclear = first.kind == heading.kind == "unranked"
        if ends and unclear:
            raise FileError(
                f"it is unclear where the internal section “{first.title}” ends, since “{heading.title}” may "
                "belong to it; give the headings styles whose levels show it, or number them in order"
            )
        if ends:
            return index
    return len(headings)


def _are_peers(first: Heading, second: Heading) -> bool:
    return (first.kind, first.depth) == (second.kind, second.depth)


def _successor(headings: list[Heading], start: int) -> Heading | None:
    """The next in number. Notes quote other articles, so it need not be the next in the file."""
    first, best = headings[start], None
    for heading in headings[start + 1 : start + _LOOK_AHEAD]:
        if not _are_peers(first, heading) or heading.doubtful:
            continue
        if best and best.number <= first.number + 1 and heading.ordinal != best.ordinal:
            # One with text on its own line may be a sentence, until the count goes on from it.
            if not best.rest or heading.number in (best.number, best.number + 1):
                break
            continue
        later = heading.number > first.number or (heading.number == first.number and "의" in heading.ordinal)
        if later and (best is None or heading.number <= best.number):
            best = heading
    return best
