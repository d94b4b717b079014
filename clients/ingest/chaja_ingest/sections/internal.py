"""Where each internal section of a document starts and ends."""

from chaja_ingest.errors import FileError
from chaja_ingest.exclusions import Exclusions
from chaja_ingest.sections.headings import LEGAL, Heading

_LOOK_AHEAD = 100


def hidden_headings(headings: list[Heading], exclusions: Exclusions) -> list[bool]:
    """Which headings are internal or under one that is. When in doubt, more is hidden."""
    named = exclusions.select(
        (
            each.label if any(map(str.isalnum, each.label)) else each.title,
            each.title,
            each.ordinal or each.title,
        )
        for each in headings
    )
    hidden = [False] * len(headings)
    end = enclosing_level = 0
    for index, heading in enumerate(headings):
        if (heading.is_internal or named[index]) and index >= end:
            end = _section_end(headings, index, enclosing_level)
        hidden[index] = index < end
        enclosing_level = heading.level or enclosing_level
    return hidden


def _section_end(headings: list[Heading], start: int, enclosing_level: int) -> int:
    """The index of the first heading that is not part of the section at `start`."""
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
            ends = 0 < heading.level <= enclosing_level or (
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
    """The heading whose number comes next. Articles that the section quotes may stand before it."""
    first, best = headings[start], None
    for heading in headings[start + 1 : start + _LOOK_AHEAD]:
        if not _are_peers(first, heading) or heading.doubtful:
            continue
        if best and best.number <= first.number + 1 and heading.ordinal != best.ordinal:
            # A heading with body text on its line may be a mere citation, unless the next number follows it.
            if not best.rest or heading.number in (best.number, best.number + 1):
                break
            continue
        later = heading.number > first.number or (heading.number == first.number and "의" in heading.ordinal)
        if later and (best is None or heading.number <= best.number):
            best = heading
    return best
