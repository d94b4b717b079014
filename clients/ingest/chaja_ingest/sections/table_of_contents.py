"""A table of contents, whose entries look just like the articles that it lists."""

import re
from collections.abc import Iterator
from dataclasses import replace

from chaja_ingest.content import PAGE_LEADER, Line, is_sentence
from chaja_ingest.exclusions import name_key
from chaja_ingest.marks import is_marked, stray_mark
from chaja_ingest.sections.headings import LEGAL, Heading, find_headings

_TITLE = re.compile(r"\W*(?:목 ?차|차 ?례|순 ?서|(?:table of )?contents)\W*", re.IGNORECASE)
_PAGE = re.compile(r"(?<=[ .·…‥])\d{1,3}$")


def without_contents(lines: list[Line]) -> tuple[list[Line], list[Heading]]:
    """The other lines and their headings. A mark on an entry passes to the heading that it lists."""
    if sum(map(_has_page_number, lines)) > 2:
        lines = [line for line in lines if not _has_page_number(line)]
    lines = _without_titled_contents(lines)
    headings = find_headings(lines)
    entries = {entry.line: entry for entry in _entries(headings)}
    if not entries:
        return lines, headings
    lines = [line for index, line in enumerate(lines) if index not in entries]
    headings = find_headings(lines)
    marked = {_key(entry): entry.title for entry in entries.values() if entry.is_internal}
    if unmatched := marked.keys() - set(map(_key, headings)):
        raise stray_mark(marked[min(unmatched)], "in the table of contents")
    return lines, [replace(each, marked=True) if _key(each) in marked else each for each in headings]


def _without_titled_contents(lines: list[Line]) -> list[Line]:
    """What stands between `목차` and the first entry's return, if most of it returns too."""
    start = next((index for index, line in enumerate(lines) if _TITLE.fullmatch(line.text)), None)
    if start is None:
        return lines
    keys = [name_key(_PAGE.sub("", line.text)) for line in lines[start + 1 :]]
    end = next((index for index, key in enumerate(keys) if index and key == keys[0]), 0)
    entries, later = lines[start + 1 : start + 1 + end], set(keys[end:])
    kept = [replace(line, level=0) for line, key in zip(entries, keys, strict=False) if key not in later]
    is_list = not any(is_marked(line.text) or line.literal for line in entries)
    if not is_list or len(kept) * 2 >= len(entries) or any(is_sentence(line.text) for line in kept):
        return lines
    return lines[:start] + kept + lines[start + 1 + end :]


def _has_page_number(line: Line) -> bool:
    return bool(
        re.match(r"제 ?\d+ ?[조장절]", line.text) and PAGE_LEADER.search(line.text)
    ) and not is_marked(line.text)


def _entries(headings: list[Heading]) -> Iterator[Heading]:
    """A table of contents is a run of articles that have no body and whose titles recur later."""
    starts = {heading.line for heading in headings}
    last_seen = {_key(heading): heading.line for heading in headings}
    for run in _runs(headings):
        articles = [heading for heading in run if heading.kind == "article"]
        bare = sum(each.line + 1 in starts and not each.rest.strip(" |0123456789") for each in articles)
        repeated = sum(last_seen[_key(each)] > run[-1].line for each in articles)
        if bare >= 2 and bare * 4 >= len(articles) and repeated * 2 > len(articles):
            # A marked one with text under it may be a real section after all.
            yield from (each for each in run if not each.is_internal or each.line + 1 in starts)


def _key(heading: Heading) -> str:
    return name_key(heading.title)


def _runs(headings: list[Heading]) -> Iterator[list[Heading]]:
    """Chapters and articles, up to each place where the articles' numbers start again."""
    run: list[Heading] = []
    waiting: list[Heading] = []
    for heading in headings:
        if heading.kind in LEGAL and heading.number:
            waiting.append(heading)
        if heading.kind == "article":
            if run and heading.number < run[-1].number:
                yield run
                run = []
            run += waiting
            waiting = []
