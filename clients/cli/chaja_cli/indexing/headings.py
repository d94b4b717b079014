"""Finds a document's headings: those that the file marks, and those that only its words show."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from chaja_cli.readers.content import HEADING_CHARS, Line, is_sentence, tidy
from chaja_cli.readers.marker import MARKER, is_marked

# Unranked headings are only bold or only short: nothing tells a section from a subsection.
Kind = Literal["styled", "part", "chapter", "clause", "article", "numbered", "symbol", "unranked", "question"]

# Below every level that a file can give.
_RANKS: dict[Kind, int] = {"part": 100, "chapter": 101, "clause": 102, "article": 103, "question": 105}
_INFORMAL_RANK = 104
_UNITS: dict[str, Kind] = {"편": "part", "장": "chapter", "절": "clause", "관": "clause", "조": "article"}
_UNITS |= {"part": "part", "chapter": "chapter", "section": "article", "article": "article"}
LEGAL = frozenset(_UNITS.values())

_LEGAL_NUMBER = re.compile(
    r"[-■□▣◆◇●○◎▶\[【<〈(]? ?(?:\d{1,3}\. )?"
    r"(?:(?:제 ?|(?=\d+ ?조 ?[(\[]))(?P<ko>\d{1,4}) ?(?P<ko_unit>[편장절관조])(?: ?의 ?\d+)?"
    r"|(?P<en_unit>part|chapter|article|section) (?P<en>\d{1,4})(?!\.?\d))",
    re.IGNORECASE,
)
_ANNEX = re.compile(r"[\[【<〈(]? ?(?:부 ?칙|별 ?[표지첨] ?\d*|붙임 ?\d*|부록 ?\d*)(?:$|[\]】>〉). (<:])")
# What follows an article's number when a sentence only mentions it.
_MENTION = re.compile(
    r"[,·ㆍ~]|[의에를을와과은는가로도]|으로|부터|까지|이(?!용)"
    r"| (?:제 ?\d|\d+ ?[항호]|각 ?호|규정[에을은]"
    r"|(?:및|또는|내지|등|단서|본문|참조|의|에|에서|를|을|와|과)(?: |$)"
    r"|(?:of|and|or|shall|is|applies|above|below) )"
)
_CONTENTS_ENTRY = re.compile(r"[.·…‥]{3} ?\d+$")
_BRACKETS = {"(": ")", "（": "）", "[": "]", "【": "】", "<": ">", "〈": "〉", "「": "」", "［": "］"}
_NUMBERED = re.compile(r"(\d{1,3})([.)])(?!\d) ?(?=\S)")
_SYMBOL = re.compile(r"[■□▣◆◇●◎▶▷★#]|[ⅠⅡⅢⅣⅤⅥⅦⅧⅨⅩ]|[\[【<〈](?=.+[\]】>〉]$)")
_LABELLED = re.compile(r"[\[【<〈](\D+)\d+[\]】>〉] ?\w")
_QUESTION = re.compile(r"(?:Q|질문) ?\d{0,4} ?[.:)] ?\S")
_INFORMAL_CHARS = 45
_BARE_CHARS = 25
_LOOK_AHEAD = 5


@dataclass(frozen=True, slots=True)
class Heading:
    line: int
    title: str
    kind: Kind
    level: int = 0
    number: int = 0
    # The title's two halves: `제3조` and `약관의 효력`.
    ordinal: str = ""
    label: str = ""
    # Body text on the heading's own line.
    rest: str = ""
    marked: bool = False
    # It may be an item of a list instead, so it cannot end an internal section.
    doubtful: bool = False
    nesting: int = 0

    @property
    def is_internal(self) -> bool:
        return self.marked or is_marked(self.title)

    @property
    def rank(self) -> int:
        return self.level or self.word_rank

    @property
    def word_rank(self) -> int:
        return _RANKS.get(self.kind, _INFORMAL_RANK)


def find_headings(lines: list[Line]) -> list[Heading]:
    found = [heading for index, line in enumerate(lines) if (heading := _formal(index, line))]
    found = list(_with_inner_annexes(list(_in_sequence(found))))
    taken = {heading.line for heading in found}
    if any(heading.kind == "article" for heading in found):
        extra = _parts(lines, found, taken)
    elif _mostly_one_section(lines, found):
        extra = _informal(lines, taken)
    else:
        extra = []
    ordered = sorted(found + extra, key=lambda heading: heading.line)
    return [replace(heading, nesting=lines[heading.line].nesting) for heading in ordered]


def _unmarked(text: str) -> str:
    return tidy(MARKER.sub(" ", text)) if MARKER.search(text) else text


def _formal(index: int, line: Line) -> Heading | None:
    if line.literal:
        return None
    line = replace(line, text=line.text.removeprefix("- ")) if line.text.startswith("- 제") else line
    text, mark = _unmarked(line.text), MARKER.search(line.text)
    heading = _legal(index, text)
    if heading is None and _ANNEX.match(text) and _is_short(text):
        return _plain(index, line, "part")
    if heading is None:
        return _plain(index, line, "styled") if line.level else None
    if mark and heading.rest and not line.level and mark.start() > len(heading.title) + 2:
        # The mark is in the body, where it has to be found and refused.
        return replace(heading, rest=line.text[len(heading.title) :])
    if line.level and heading.rest and len(text) <= HEADING_CHARS:
        heading = replace(heading, title=text, rest="")
    return replace(heading, level=line.level, marked=bool(mark), doubtful=heading.doubtful and not line.level)


def _plain(index: int, line: Line, kind: Kind) -> Heading:
    text = _unmarked(line.text)
    number = re.match(r"(?:\d+(?:[.-]\d+)*[.)]?|Q ?\d*[.:)]) ", text)
    ordinal, label = (number[0], text[number.end() :]) if number else ("", text)
    marked = bool(MARKER.search(line.text))
    return Heading(index, text or line.text, kind, line.level, ordinal=ordinal, label=label, marked=marked)


def _legal(index: int, text: str) -> Heading | None:
    """`제3조 (약관의 효력)`, `제1장 총칙` or `Article 3. Refunds`, perhaps with the body after it."""
    start = _LEGAL_NUMBER.match(text)
    if not start or _CONTENTS_ENTRY.search(text):
        return None
    kind = _UNITS[start["ko_unit"] or start["en_unit"].lower()]
    heading = Heading(index, text, kind, number=int(start["ko"] or start["en"]), ordinal=start[0])
    tail = text[start.end() :]
    end = _bracketed(tail)
    label, rest = (tail[:end], tail[end:]) if end else ("", tail)
    # `제1조(목적)이 약관은` is a heading: there 이 means "this".
    if _MENTION.match(rest) and not re.match("이 (?:약관|규정|방침|정책)", rest):
        return None
    if not rest or (_is_short(rest) and not label and not rest[0].isalnum()):
        unclosed = not label and rest.lstrip()[:1] in _BRACKETS
        return replace(heading, label=label or rest, doubtful=unclosed)
    if label and _is_short(rest) and re.fullmatch(r" ?[<\[(].*[>\])]", rest):
        return replace(heading, label=label)  # `<개정 2024. 1. 1.>`
    if kind != "article" or not (label or rest.startswith((" ", "."))):
        return None
    title = text[: start.end() + end]
    return replace(heading, title=title, label=label, rest=rest.lstrip(" .:-"), doubtful=True)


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


def _is_short(text: str, limit: int = HEADING_CHARS) -> bool:
    return len(text) <= limit and not is_sentence(text)


def _in_sequence(headings: list[Heading]) -> Iterator[Heading]:
    """A sentence that starts with an article's number is a heading only if the number fits there."""
    articles = [heading for heading in headings if heading.kind == "article"]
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
            skips = heading.label and heading.rest and number >= last + ("의" not in heading.ordinal)
            follows = number == last + 1 or skips
            overtaken = bool(ahead) and last < ahead[0].number < number + ("의" not in ahead[0].ordinal)
            restarts = number == 1 and heading.label and ahead and ahead[0].number == 2
            if not (restarts or (follows and not overtaken)):
                continue
        elif goes_on and number not in (1, last, last + 1) and not (heading.level or heading.marked):
            continue  # Another text's article, cited on a line of its own.
        last = number
        yield replace(heading, doubtful=heading.doubtful and not heading.label)


def _with_inner_annexes(headings: list[Heading]) -> Iterator[Heading]:
    """A `[별표 1]` between two articles that follow in number belongs to the first of them."""
    articles = [heading for heading in headings if heading.kind == "article"]
    seen = 0
    for heading in headings:
        seen += heading.kind == "article"
        between = 0 < seen < len(articles) and articles[seen].number == articles[seen - 1].number + 1
        is_annex = heading.kind == "part" and not heading.number
        yield replace(heading, kind="symbol") if between and is_annex else heading


def _parts(lines: list[Line], headings: list[Heading], taken: set[int]) -> list[Heading]:
    """Where the articles start again, the short line before them names a new set of terms, or a cited law."""
    articles = [heading for heading in headings if heading.kind == "article"]
    restarts = sum(article.number == 1 for article in articles) > 1
    chapters = {heading.line for heading in headings if heading.kind in ("chapter", "clause")}
    parts, labels = [], set()
    for last, article in zip([0, *(each.number for each in articles)], articles, strict=False):
        index = article.line - 1
        while index in chapters:
            index -= 1
        line = lines[index]
        if index < 0 or index in taken or line.literal or not _is_short(line.text, _INFORMAL_CHARS):
            continue
        label = _LABELLED.match(line.text)
        if label and article.number != last + 1:
            labels.add(label[1])
        if (restarts and article.number == 1) or (label and label[1] in labels):
            parts.append(replace(_plain(index, line, "part"), doubtful=True))
    return parts


def _mostly_one_section(lines: list[Line], headings: list[Heading]) -> bool:
    if len(headings) < 2:
        return True
    bounds = [0, *(heading.line for heading in headings), len(lines)]
    sizes = [sum(len(line.text) for line in lines[start:end]) for start, end in pairwise(bounds)]
    return max(sizes) > max(2000, 0.7 * sum(sizes))


def _informal(lines: list[Line], taken: set[int]) -> list[Heading]:
    """Of the ways to set a heading by hand, the one that comes first is the outermost."""
    free = [(index, line) for index, line in enumerate(lines) if index not in taken and not line.literal]
    questions = [_plain(index, line, "question") for index, line in free if _is_question(line)]
    styles: dict[str, list[Heading]] = {f"1{stop}": list(_numbered(lines, free, stop)) for stop in ".)"}
    for index, line in free:
        text = _unmarked(line.text)
        if not text or not _is_short(text, _INFORMAL_CHARS) or _QUESTION.match(text):
            continue
        if symbol := _SYMBOL.match(text):
            style = "Ⅰ" if symbol[0].isnumeric() else symbol[0]
            styles.setdefault(style, []).append(_plain(index, line, "symbol"))
        elif line.bold:
            styles.setdefault("bold", []).append(_plain(index, line, "unranked"))
    repeated = [headings for headings in styles.values() if len(headings) > 1]
    # The first line is the document's title, and says nothing of what is outermost.
    outer = min(
        repeated, key=lambda each: each[0].line or (each[0].kind == "unranked") * each[1].line, default=[]
    )
    if not outer and not taken and len(questions) < 2:
        return _bare(lines, free)
    used = {heading.line for heading in outer}
    return outer + [each for each in questions if len(questions) > 1 and each.line not in used]


def _bare(lines: list[Line], free: list[tuple[int, Line]]) -> list[Heading]:
    """The last resort: a few words alone on a line, between sentences."""

    def stands_alone(index: int, text: str) -> bool:
        after_sentence = index <= 1 or is_sentence(lines[index - 1].text)
        before_sentence = index + 1 < len(lines) and is_sentence(lines[index + 1].text)
        return after_sentence and before_sentence and text[:1].isalpha() and ":" not in text

    found = [
        _plain(index, line, "unranked")
        for index, line in free
        if _is_short(text := _unmarked(line.text), _BARE_CHARS) and stands_alone(index, text)
    ]
    return found if len(found) > 1 else []


def _is_question(line: Line) -> bool:
    text = _unmarked(line.text)
    return len(text) <= 2 * HEADING_CHARS and bool(
        _QUESTION.match(text) or (line.bold and text.endswith("?"))
    )


def _numbered(lines: list[Line], free: list[tuple[int, Line]], stop: str) -> Iterator[Heading]:
    """`1. 수집 항목`, `2. 이용 목적`, told from the numbered lists under them."""
    numbers = {
        index: int(found[1])
        for index, line in free
        if (found := _NUMBERED.match(_unmarked(line.text))) and found[2] == stop
    }
    last, listed, doubtful = 0, 0, False
    for index, number in numbers.items():
        line = lines[index]
        text = _unmarked(line.text)
        has_body = index + 1 < len(lines) and numbers.get(index + 1) != number + 1
        short = _is_short(text, HEADING_CHARS if line.bold or text.endswith("?") else _INFORMAL_CHARS)
        if has_body and short and (number == last + 1 or (doubtful and number == last)):
            last, listed, doubtful = number, 0, bool(listed) and number == listed + 1
            yield replace(_plain(index, line, "numbered"), number=number, doubtful=doubtful)
        else:
            listed = number
