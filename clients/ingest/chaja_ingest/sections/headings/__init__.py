"""Finds a document's headings: those that the file marks, and those that only its words show."""

from dataclasses import replace
from itertools import pairwise

from chaja_ingest.content import Line
from chaja_ingest.sections.headings.formal import formal_headings
from chaja_ingest.sections.headings.heading import LEGAL, Heading
from chaja_ingest.sections.headings.informal import informal_headings
from chaja_ingest.sections.headings.questions import question_headings

__all__ = ["LEGAL", "Heading", "find_headings"]


def find_headings(lines: list[Line]) -> list[Heading]:
    found = formal_headings(lines)
    questions = question_headings(lines, found)
    if all(heading.kind != "article" for heading in found) and _mostly_one_section(lines, found):
        found += informal_headings(lines, {heading.line for heading in found}, questions)
    else:
        found += questions
    found.sort(key=lambda heading: heading.line)
    return [replace(heading, nesting=lines[heading.line].nesting) for heading in found]


def _mostly_one_section(lines: list[Line], headings: list[Heading]) -> bool:
    if len(headings) < 2:
        return True
    bounds = [0, *(heading.line for heading in headings), len(lines)]
    sizes = [sum(len(line.text) for line in lines[start:end]) for start, end in pairwise(bounds)]
    return max(sizes) > max(2000, 0.7 * sum(sizes))
