"""Headings that only their larger type shows, in a file without heading styles."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from statistics import mean

from chaja_ingest.content import Line, could_be_heading

_LARGER = 1.12
# A size is that of running text if it has this share of the letters, in lines of this mean length.
_TEXT_SHARE, _TEXT_CHARS = 0.15, 40


def levels_from_sizes(lines: Iterable[Line]) -> list[Line]:
    """A short line in large type is a heading if it heads something, which a signature does not."""
    lines = list(lines)
    if sum(bool(line.level) for line in lines) > 1:
        return lines
    levels = _levels(lines)
    large = [line.level or (levels.get(line.size, 0) if could_be_heading(line.text) else 0) for line in lines]
    for index, (level, below) in enumerate(pairwise(large)):
        if level and not 0 < below <= level:
            lines[index] = replace(lines[index], level=level)
    return _without_cover(lines)


def _without_cover(lines: list[Line]) -> list[Line]:
    """A subtitle or an author, in a size of its own above the first part, is no parent of all the parts."""
    counts = Counter(line.level for line in lines)
    headings = [index for index, line in enumerate(lines) if line.level]
    parts = [index for index in headings if counts[lines[index].level] > 1]
    for index in headings[1:]:
        if parts and index < parts[0] and lines[index].level < min(lines[each].level for each in parts):
            lines[index] = replace(lines[index], level=0)
    return lines


def _levels(lines: list[Line]) -> dict[float, int]:
    lengths: defaultdict[float, list[int]] = defaultdict(list)
    for line in lines:
        if line.size:
            lengths[line.size].append(len(line.text))
    totals = {size: sum(each) for size, each in lengths.items()}
    body, whole = max(totals, key=totals.__getitem__, default=0), sum(totals.values())
    sizes = [
        size
        for size, total in totals.items()
        if size >= body * _LARGER and (total < whole * _TEXT_SHARE or mean(lengths[size]) < _TEXT_CHARS)
    ]
    return {size: level for level, size in enumerate(sorted(sizes, reverse=True), 2)}
