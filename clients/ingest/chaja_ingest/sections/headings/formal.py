"""Headings that a file marks as such, and those of legal texts: articles, chapters and annexes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from chaja_ingest.content import HEADING_CHARS, PAGE_LEADER, Line, is_short
from chaja_ingest.marks import MARKER
from chaja_ingest.sections.headings.heading import INFORMAL_CHARS, Heading, Kind, plain_heading, unmarked

_UNITS: dict[str, Kind] = {"편": "part", "장": "chapter", "절": "clause", "관": "clause", "조": "article"}
_UNITS |= {"part": "part", "chapter": "chapter", "section": "article", "article": "article"}
_LEGAL_NUMBER = re.compile(
    r"[-■□▣◆◇●○◎▶\[【<〈(]? ?(?:\d{1,3}\. )?"
    r"(?:(?:제 ?|(?=\d+ ?조 ?[(\[]))(?P<ko>\d{1,4}) ?(?P<ko_unit>[편장절관조])(?: ?의 ?\d+)?"
    r"|(?P<en_unit>part|chapter|article|section) (?P<en>\d{1,4})(?!\.?\d))",
    re.IGNORECASE,
)
_ANNEX = re.compile(r"[\[【<〈(]? ?(?:부 ?칙|별 ?[표지첨] ?\d*|붙임 ?\d*|부록 ?\d*)(?:$|[\]】>〉). (<:])")
# What follows an article's number when a sentence only mentions it.
_CITATION = re.compile(
    r"[,·ㆍ~]|[의에를을와과은는가로도]|으로|부터|까지|이(?!용)"
    r"| (?:제 ?\d|\d+ ?[항호]|각 ?호|규정[에을은]"
    r"|(?:및|또는|내지|등|단서|본문|참조|의|에|에서|를|을|와|과)(?: |$)"
    r"|(?:of|and|or|shall|is|applies|above|below) )"
)
# Of those, the ones that no article's body starts with.
_PARTICLE = re.compile(
    r" ?(?:[,·ㆍ~]|에[서는도따의]|(?:[의에를을와과은는가로도이등]|으로|부터|까지|및|또는|내지|참조)(?: |$))"
)
# After a title, these open the body: 이 as "this", and a reference to another article or chapter.
_OPENING = re.compile(r"이 (?:약관|규정|규칙|지침|방침|정책|법)| 제 ?\d+ ?[조장절편]")
_BRACKETS = {"(": ")", "（": "）", "[": "]", "【": "】", "<": ">", "〈": "〉", "「": "」", "［": "］"}
_LABELLED = re.compile(r"[\[【<〈](\D+)\d+[\]】>〉] ?\w")
# "As follows", between a contract's preamble and its articles.
_FOLLOWS = re.compile(r"\W*(?:다 ?음|아 ?래)\W*")
_LOOK_AHEAD = 5


def formal_headings(lines: list[Line]) -> list[Heading]:
    found = [heading for index, line in enumerate(lines) if (heading := _formal(index, line))]
    found = list(_with_inner_annexes(list(_in_sequence(found))))
    return found + _parts(lines, found)


def _formal(index: int, line: Line) -> Heading | None:
    if line.literal:
        return None
    line = replace(line, text=line.text.removeprefix("- ")) if line.text.startswith("- 제") else line
    text, mark = unmarked(line.text), MARKER.search(line.text)
    heading = _legal(index, text)
    if heading is None and _ANNEX.match(text) and is_short(text):
        return plain_heading(index, line, "part")
    if heading is None:
        return plain_heading(index, line, "styled") if line.level else None
    if mark and heading.rest and not line.level and mark.start() > len(heading.title) + 2:
        # The mark is in the body, where it has to be found and refused.
        return replace(heading, rest=line.text[len(heading.title) :])
    if line.level and heading.rest and len(text) <= HEADING_CHARS:
        heading = replace(heading, title=text, rest="")
    return replace(heading, level=line.level, marked=bool(mark), doubtful=heading.doubtful and not line.level)


def _legal(index: int, text: str) -> Heading | None:
    """`제3조 (약관의 효력)`, `제1장 총칙` or `Article 3. Refunds`, perhaps with the body after it."""
    start = _LEGAL_NUMBER.match(text)
    if not start or PAGE_LEADER.search(text):
        return None
    kind = _UNITS[start["ko_unit"] or start["en_unit"].lower()]
    heading = Heading(index, text, kind, number=int(start["ko"] or start["en"]), ordinal=start[0])
    tail = text[start.end() :]
    end = _bracketed(tail)
    label, rest = (tail[:end], tail[end:]) if end else ("", tail)
    cites = bool(_CITATION.match(rest)) and not (label and _OPENING.match(rest))
    if cites and (kind != "article" or _PARTICLE.match(rest) or not (label or _OPENING.match(rest))):
        return None
    if not rest or (is_short(rest) and not (label or cites or rest[0].isalnum())):
        unclosed = not label and rest.lstrip()[:1] in _BRACKETS
        return replace(heading, label=label or rest, doubtful=unclosed)
    if label and is_short(rest) and re.fullmatch(r" ?[<\[(].*[>\])]", rest):
        return replace(heading, label=label)  # `<개정 2024. 1. 1.>`
    if kind != "article" or not (label or rest.startswith((" ", "."))):
        return None
    title = text[: start.end() + end]
    return replace(heading, title=title, label=label, rest=rest.lstrip(" .:-"), doubtful=True, cites=cites)


def _bracketed(text: str) -> int:
    """Where the bracket that opens the text is closed, or 0."""
    start = len(text) - len(text.lstrip(" ."))
    opening, depth = text[start : start + 1], 0
    if opening in _BRACKETS:
        for index in range(start, min(len(text), HEADING_CHARS)):
            depth += (text[index] == opening) - (text[index] == _BRACKETS[opening])
            if not depth:
                return index + 1
    return 0


def _in_sequence(headings: list[Heading]) -> Iterator[Heading]:
    """A sentence that starts with an article's number is a heading only if the number fits there."""
    articles = [heading for heading in headings if heading.kind == "article"]
    kept: list[Heading] = []
    last = seen = 0
    for heading in headings:
        if heading.kind != "article":
            last = 0 if heading.kind == "part" else last
            yield heading
            continue
        seen += 1
        number, ahead = heading.number, articles[seen : seen + _LOOK_AHEAD]
        goes_on = last and ahead and ahead[0].number == last + 1
        if heading.doubtful:
            skips = (
                heading.label
                and heading.rest
                and not heading.cites
                and number >= last + ("의" not in heading.ordinal)
            )
            follows = number == last + 1 or skips
            overtaken = bool(ahead) and last < ahead[0].number < number + ("의" not in ahead[0].ordinal)
            # A statute prints an article twice while an amendment waits to take effect.
            twice = any(_are_versions(heading, each) for each in (*ahead[:1], *kept[-1:]))
            restarts = number == 1 and heading.label and ahead and ahead[0].number == 2
            if not (restarts or (follows and not overtaken) or (twice and (follows or number == last))):
                continue
        elif goes_on and number not in (1, last, last + 1) and not (heading.level or heading.marked):
            continue  # Another text's article, cited on a line of its own.
        last = number
        kept.append(heading)
        yield replace(heading, doubtful=heading.doubtful and (heading.cites or not heading.label))


def _are_versions(first: Heading, second: Heading) -> bool:
    is_cited = first.cites or second.cites
    return (
        first.ordinal == second.ordinal
        and not is_cited
        and all((first.label, first.rest, second.label, second.rest))
    )


def _with_inner_annexes(headings: list[Heading]) -> Iterator[Heading]:
    """A `[별표 1]` between two articles that follow in number belongs to the first of them."""
    articles = [heading for heading in headings if heading.kind == "article"]
    seen = 0
    for heading in headings:
        seen += heading.kind == "article"
        between = 0 < seen < len(articles) and articles[seen].number == articles[seen - 1].number + 1
        is_annex = heading.kind == "part" and not heading.number
        yield replace(heading, kind="symbol") if between and is_annex else heading


def _parts(lines: list[Line], headings: list[Heading]) -> list[Heading]:
    """Where the articles start again, the short line before them names a new set of terms, or a cited law."""
    articles = [heading for heading in headings if heading.kind == "article"]
    restarts = sum(article.number == 1 for article in articles) > 1
    chapters = {heading.line for heading in headings if heading.kind in ("chapter", "clause")}
    taken = {heading.line for heading in headings}
    parts, labels = [], set()
    for last, article in zip([0, *(each.number for each in articles)], articles, strict=False):
        index = article.line - 1
        while index in chapters:
            index -= 1
        line = lines[index]
        if index < 0 or index in taken or line.literal or not is_short(line.text, INFORMAL_CHARS):
            continue
        if _FOLLOWS.fullmatch(line.text):
            continue
        label = _LABELLED.match(line.text)
        if label and article.number != last + 1:
            labels.add(label[1])
        if (restarts and article.number == 1) or (label and label[1] in labels):
            parts.append(replace(plain_heading(index, line, "part"), doubtful=True))
    return parts
