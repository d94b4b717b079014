"""Finds a sheet's header, and what each of its columns is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from chaja_ingest.content import Sheet
from chaja_ingest.errors import FileError, Remedy
from chaja_ingest.exclusions import name_key
from chaja_ingest.phrasings import PHRASINGS_COLUMN
from chaja_ingest.text import tidy

# For each role, patterns from the surest down. Two columns that first match the same one are ambiguous.
QUESTION_COLUMN = "q|questions?|질문|질의|문의|(질문|질의|문의)(내용|사항|제목)|자주(묻는|하는)질문"
_PRODUCT = "(상품|제품|물품|품목|품|도서|메뉴|서비스)(명|이름)|(product|item|goods)(name|title|nm)"
_TITLES = (
    QUESTION_COLUMN,
    "title|제목|타이틀",
    _PRODUCT,
    f".*(question|질문|문의|제목|title|상품명|제품명)|question(text|ko|kr)|({QUESTION_COLUMN})\\d",
    "name|이름|명칭|subject|heading|주제|항목|용어|term|faq|query|상품|제품|product|item|instruction|prompt",
    "keywords?|키워드",
)
_ANSWER = "a|answers?|답변|답|대답|응답|회신|(답변|응답|회신)내용"
_TEXTS = (
    _ANSWER,
    "text|body|bodyhtml|본문|descriptions?|desc|설명|(상품|제품|물품)?(상세)?설명|(product|item)description",
    "contents?|내용|상세|상세내용|상세정보|details?|response|reply|output|completion",
    ".*(answer|response|답변|description|설명|내용|소개|상세정보)|answer(text|ko|kr)|(답변|answer)\\d",
)
_IDS = (
    "id|아이디",
    "(faq|doc|document|item|product|listing|상품|제품|문서)id|sku|(상품|제품|품목)(코드|번호)",
)
# 요금제명 or plan_name, but not the name of a person, a group or a file.
_NAME = (
    "(?!.*(자|고객|회원|부서|분류|카테고리|브랜드|파일|이미지|user|file|category|brand|first|last)(명|이름|name)$)"
    "(.*[^설서성증조투수]명|.+(이름|명칭|name))"
)
TITLE_COLUMN = "|".join(f"(?:{pattern})" for pattern in (*_TITLES[:-1], _NAME))
KNOWN_COLUMN = "|".join(f"(?:{pattern})" for pattern in (*_TITLES, *_TEXTS, *_IDS))
HEADER_ROWS = 30


@dataclass(frozen=True, slots=True)
class ColumnOptions:
    id: str = ""
    title: str = ""
    text: list[str] = field(default_factory=list)
    # To send although they look private.
    publish: list[str] = field(default_factory=list)

    @property
    def chosen(self) -> list[str]:
        return [name for name in (self.id, self.title, *self.text) if name]


@dataclass(frozen=True, slots=True)
class Table:
    """A sheet from its header on. Columns are positions in a row."""

    names: dict[int, str]
    rows: list[tuple[int, list[Any]]]
    title_rows: list[tuple[int, list[Any]]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Roles:
    id: int | None
    title: int | None
    text: list[int]
    phrasings: list[int]


class UnclearColumns(FileError):
    """Nothing in the sheet looks like a title or a text."""


def column_key(name: str) -> str:
    """`질문(필수)` is `질문`."""
    return name_key(re.sub(r"(?<=\S) ?\([^()]*\)", "", name))


def is_named(name: str, pattern: str) -> bool:
    return len(name) < 100 and bool(re.fullmatch(pattern, column_key(name)))


def find_table(sheet: Sheet, wanted: Sequence[str] = (), patterns: Sequence[str] = _TITLES + _TEXTS) -> Table:
    """The header is the first row that names known columns, below any title rows."""
    if sheet.header is not None:
        return Table(dict(enumerate(map(tidy, sheet.header))), sheet.rows)
    keys, known = set(map(name_key, wanted)), "|".join(f"(?:{pattern})" for pattern in patterns)
    top = [row_names(row) for _, row in sheet.rows[:HEADER_ROWS]]
    widest = max(map(len, top), default=0)

    def fit(index: int) -> tuple[int, bool, int, int]:
        names = top[index].values()
        recognised = sum(len(name) <= 20 and is_named(name, known) for name in names)
        chosen = len(keys.intersection(map(name_key, names)))
        return chosen, len(names) > 1 and len(names) * 2 >= widest, min(recognised, 1 + (widest <= 4)), -index

    if not top:
        return Table({}, [])
    start = max(range(len(top)), key=fit)
    names, body = top[start], start + 1
    if body < len(top) and _is_second_header(names, top[body], known):
        names, body = _joined(names, top[body]), body + 1
    headers = [row for _, row in sheet.rows[start:body]]
    header = max(headers, key=len)
    rows = [(number, row) for number, row in sheet.rows[body:] if row not in headers]
    for number, row in rows if sheet.delimited else []:
        if any(cell.strip() for cell in row[len(header) :]):
            raise FileError(
                f"line {number} has {len(row)} cells but the header has {len(header)}; "
                "put quotes around text that holds the separator"
            )
    return Table(names, rows, sheet.rows[:start])


def _is_second_header(upper: dict[int, str], lower: dict[int, str], known: str) -> bool:
    """It names the parts of a merged cell above it, and has nothing of its own under the known columns."""
    recognised = [column for column, name in upper.items() if is_named(name, known)]
    parts = any(column not in upper and column - 1 in upper and column - 1 in lower for column in lower)
    return parts and bool(recognised) and all(lower.get(each) in (None, upper[each]) for each in recognised)


def _joined(upper: dict[int, str], lower: dict[int, str]) -> dict[int, str]:
    names, group = {}, ""
    for column in sorted(upper.keys() | lower.keys()):
        group = upper.get(column, group)
        part = lower.get(column, group)
        names[column] = group if part == group else tidy(f"{group} {part}")
    return names


def row_names(row: list[Any]) -> dict[int, str]:
    return {index: name for index, cell in enumerate(row) if cell is not None and (name := tidy(str(cell)))}


def find_roles(names: dict[int, str], options: ColumnOptions) -> Roles:
    found = f"its columns are {', '.join(name[:40] for name in names.values()) or 'all hidden'}"
    free = dict(names)

    def chosen(name: str) -> int:
        matches = [index for index in names if names[index] == tidy(name)]
        matches = matches or [index for index in names if name_key(names[index]) == name_key(name)]
        if not matches:
            raise UnclearColumns(f"there is no column “{name}”; {found}")
        free.pop(matches[0], None)
        return matches[0]

    def recognised(role: str, patterns: Sequence[str]) -> int | None:
        for pattern in patterns:
            matches = [index for index, name in free.items() if is_named(name, pattern)]
            # `질문` comes before `질문(영문)`.
            matches = [index for index in matches if "(" not in names[index]] or matches
            if len(matches) == 1:
                del free[matches[0]]
                return matches[0]
            if matches and role != "id":
                either = " or ".join(f"“{names[index]}”" for index in matches)
                remedy = Remedy.CHOOSE_TITLE if role == "title" else Remedy.CHOOSE_TEXT
                raise FileError(f"the {role} could be {either}; {found}", remedy)
        return None

    key = chosen(options.id) if options.id else None
    title = chosen(options.title) if options.title else None
    text = [chosen(name) for name in options.text]
    phrasings = [
        index for index, name in names.items() if is_named(name, PHRASINGS_COLUMN) and free.pop(index, "")
    ]
    key = key if options.id else recognised("id", _IDS)
    title = title if options.title else recognised("title", _TITLES)
    if not text and (column := recognised("text", _TEXTS)) is not None:
        text = [column]
    if title is None and not (text and is_named(names[text[0]], _ANSWER)):
        title = next((index for index, name in free.items() if is_named(name, _NAME)), None)
    # A product can be found by its name alone. A question is no use without its answer.
    if not text and (
        title is None or not (options.title or is_named(names[title], f"{_PRODUCT}|title|name|{_NAME}"))
    ):
        raise UnclearColumns(f"no column is known as the text; {found}", Remedy.CHOOSE_TITLE_AND_TEXT)
    if title is None and free and not options.text and is_named(names[text[0]], _ANSWER):
        raise UnclearColumns(f"no column is known as the question; {found}", Remedy.CHOOSE_TITLE)
    return Roles(key, title, text, phrasings)
