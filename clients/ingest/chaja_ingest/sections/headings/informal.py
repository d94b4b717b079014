"""Headings that have no heading style: `1. 제목`, `1.1 제목`, `■ 제목`, a bold line or a short one."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from chaja_ingest.content import HEADING_CHARS, QUESTION_LABEL, Line, is_question, is_sentence, is_short
from chaja_ingest.sections.headings.heading import INFORMAL_CHARS, Heading, plain_heading, unmarked

_NUMBERED = re.compile(r"(\d{1,3})([.)])(?!\d) ?(?=\S)")
_SYMBOL = re.compile(r"[■□▣◆◇●◎▶▷★#]|[ⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩ]|[\[【<〈](?=.+[\]】>〉]$)")
_DECIMAL = re.compile(r"(\d{1,2}(?:[.-]\d{1,2}){1,3})[.)]? (?=\D)")
_BARE_CHARS = 25
_SENTENCE_CHARS = 40
_PARAGRAPH_CHARS = 60


def informal_headings(lines: list[Line], taken: set[int], questions: list[Heading]) -> list[Heading]:
    """Of the notations that a document repeats, the one that it uses first is its top level."""
    free = [(index, line) for index, line in enumerate(lines) if index not in taken and not line.literal]
    styles: dict[str, list[Heading]] = {f"1{stop}": list(_numbered(lines, free, stop)) for stop in ".)"}
    for index, line in free:
        text = unmarked(line.text)
        if not text or not is_short(text, INFORMAL_CHARS) or QUESTION_LABEL.match(text) or line.question:
            continue
        if symbol := _SYMBOL.match(text):
            style = "Ⅰ" if symbol[0].isnumeric() else symbol[0]
            styles.setdefault(style, []).append(plain_heading(index, line, "symbol"))
        elif line.bold:
            styles.setdefault("bold", []).append(plain_heading(index, line, "unranked"))
    repeated = [headings for headings in styles.values() if len(headings) > 1]
    # The first line is the document's title, and says nothing of what is outermost.
    outer = min(
        repeated, key=lambda each: each[0].line or (each[0].kind == "unranked") * each[1].line, default=[]
    )
    found = {heading.line: heading for heading in outer}
    if questions and (questions[0].kind == "question" or len(questions) >= len(outer)):
        # What is numbered under a question is a part of its answer.
        if outer and questions[0].line < outer[0].line:
            return questions
        return list(({each.line: each for each in questions} | found).values())
    if outer and outer[0].kind == "symbol":
        found = {each.line: each for each in _numbered_within(lines, free, outer)} | found
    if len(decimals := list(_decimal(free, found))) > 1:
        found = {each.line: each for each in decimals} | found
    if found or len(taken) > 1:
        return list(found.values())
    return ([] if taken else _bare(lines, free)) or _sentences(lines, free)


def _numbered_within(
    lines: list[Line], free: list[tuple[int, Line]], outer: list[Heading]
) -> Iterator[Heading]:
    """`1. 배송비` under `Ⅰ. 배송`, where the count starts again in each section."""
    starts = [heading.line for heading in outer]
    sections: defaultdict[int, list[tuple[int, Line]]] = defaultdict(list)
    for index, line in free:
        sections[bisect(starts, index)].append((index, line))
    sections.pop(0, None)
    for section in sections.values():
        if len(inner := list(_numbered(lines, section, "."))) > 1:
            yield from (replace(heading, depth=1) for heading in inner)


def _decimal(free: list[tuple[int, Line]], found: dict[int, Heading]) -> Iterator[Heading]:
    """`1.2 배송비`, if its number comes next. That tells it from `1.5 배`."""
    last: tuple[int, ...] = ()
    parent, depth, doubtful = 0, 0, False
    for index, line in free:
        if heading := found.get(index):
            if heading.kind == "symbol" or (heading.number and not heading.doubtful):
                last = ()
            parent, depth, doubtful = heading.number, heading.depth, heading.doubtful
        text = unmarked(line.text)
        if not (match := _DECIMAL.match(text)):
            continue
        number = tuple(map(int, re.split("[.-]", match[1])))
        if (follows := _follows(number, last)) or number == (parent or number[0], 1):
            last = number
            if is_short(text, INFORMAL_CHARS):
                inner = plain_heading(index, line, "numbered")
                yield replace(inner, depth=depth + len(number) - 1, doubtful=doubtful and not follows)


def _follows(number: tuple[int, ...], last: tuple[int, ...]) -> bool:
    """After 1.2 come 1.2.1 and 1.3."""
    *parents, count = number
    return (*parents, count - 1) == (*last, 0)[: len(number)]


def _bare(lines: list[Line], free: list[tuple[int, Line]]) -> list[Heading]:
    """The last resort: a few words alone on a line, between sentences."""

    def stands_alone(index: int, text: str) -> bool:
        after_sentence = index <= 1 or is_sentence(lines[index - 1].text)
        before_sentence = index + 1 < len(lines) and is_sentence(lines[index + 1].text)
        return after_sentence and before_sentence and text[:1].isalpha() and ":" not in text

    found = [
        plain_heading(index, line, "unranked")
        for index, line in free
        if is_short(text := unmarked(line.text), _BARE_CHARS) and stands_alone(index, text)
    ]
    return found if len(found) > 1 else []


def _sentences(lines: list[Line], free: list[tuple[int, Line]]) -> list[Heading]:
    """Plain-language terms head each part with a short sentence, above a long paragraph or in other type."""

    def heads(line: Line, following: Line) -> bool:
        text = unmarked(line.text)
        if len(text) > _SENTENCE_CHARS or not is_sentence(text) or not text[0].isalpha() or ". " in text:
            return False
        stands_out = line.bold > following.bold or line.size > following.size > 0
        return stands_out or len(following.text) >= max(_PARAGRAPH_CHARS, 2.5 * len(text))

    found = [
        plain_heading(index, line, "unranked")
        for index, line in free
        if index + 1 < len(lines) and heads(line, lines[index + 1])
    ]
    return found if len(found) > 2 else []


def _numbered(lines: list[Line], free: list[tuple[int, Line]], stop: str) -> Iterator[Heading]:
    """`1. 수집 항목`, `2. 이용 목적`, told from the numbered lists under them."""
    numbers = {
        index: int(found[1])
        for index, line in free
        if (found := _NUMBERED.match(unmarked(line.text))) and found[2] == stop
    }
    # Among numbered questions, `2. 주문을 취소하고 싶어요.` is one too.
    asking = sum(is_question(unmarked(lines[index].text)) for index in numbers)
    is_faq = asking > 1 and asking * 3 >= len(numbers)
    last, listed, doubtful = 0, 0, False
    for index, number in numbers.items():
        line = lines[index]
        text = unmarked(line.text)
        has_body = index + 1 < len(lines) and numbers.get(index + 1) != number + 1
        short = is_short(text, HEADING_CHARS if line.bold or text.endswith("?") else INFORMAL_CHARS)
        short |= is_faq and len(text) <= HEADING_CHARS
        if has_body and short and (number == last + 1 or (doubtful and number == last)):
            last, listed, doubtful = number, 0, bool(listed) and number == listed + 1
            yield replace(plain_heading(index, line, "numbered"), number=number, doubtful=doubtful)
        else:
            listed = number
