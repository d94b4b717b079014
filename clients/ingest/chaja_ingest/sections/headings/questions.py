"""The questions of an FAQ, each of which starts a section."""

import re
from bisect import bisect
from collections import Counter
from dataclasses import replace

from chaja_ingest.content import QUESTION_CHARS, QUESTION_LABEL, Line, is_question
from chaja_ingest.sections.headings.heading import BARE_QUESTION_DEPTH, Heading, plain_heading, unmarked


def question_headings(lines: list[Line], formal: list[Heading]) -> list[Heading]:
    taken = {heading.line for heading in formal}
    free = [(index, line) for index, line in enumerate(lines) if index not in taken and not line.literal]
    in_markup = [_heading(index, line) for index, line in free if line.question]
    if any(heading.kind == "article" for heading in formal):
        return in_markup
    labelled = [_heading(index, line) for index, line in free if line.question or _is_set_off(line)]
    if in_markup or len(labelled) > 1:
        return labelled
    # A plain question may be rhetorical, so it takes two under one heading, each with an answer.
    starts = sorted(taken)
    answered = [
        (index, line)
        for (index, line), following in zip(free, [*(index + 1 for index, _ in free)], strict=True)
        if _asks(line) and following < len(lines) and following not in taken and not _asks(lines[following])
    ]
    counts = Counter(bisect(starts, index) for index, _ in answered)
    return [
        replace(_heading(index, line), kind="unranked", depth=BARE_QUESTION_DEPTH)
        for index, line in answered
        if counts[bisect(starts, index)] > 1
    ]


def _heading(index: int, line: Line) -> Heading:
    """Without a list's bullet, or the sign that opens the answer."""
    text = re.sub(
        r"^[-+＋▶▷►▸] ?|^Q(?=[가-힣])|[ +＋▼▽▾⌄›]+$|(?:expand|keyboard|chevron)_[a-z_]+$", "", line.text
    ).strip()
    return plain_heading(index, replace(line, text=text or line.text), "question")


def _asks(line: Line) -> bool:
    text = unmarked(line.text)
    return is_question(text) and ". " not in text[5:] and not re.match(r"A ?\d*[.:)]", text)


def _is_set_off(line: Line) -> bool:
    text = unmarked(line.text).removeprefix("- ")
    return len(text) <= QUESTION_CHARS and bool(
        QUESTION_LABEL.match(text) or (line.bold and text.endswith("?"))
    )
