"""Finds the tables of a sheet, which may stand side by side or one under another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, pairwise, takewhile
from typing import Any

from chaja_ingest.content import Sheet, is_question, is_sentence, is_short
from chaja_ingest.sheets.columns import (
    HEADER_ROWS,
    KNOWN_COLUMN,
    TITLE_COLUMN,
    Table,
    column_key,
    find_table,
    is_named,
    row_names,
)

Row = tuple[int, list[Any]]

_COMMON_NAME = re.compile(
    f"{KNOWN_COLUMN}|{TITLE_COLUMN}|.*(단가|구분|분류|지역|요금|가격|금액|비용|기간|수량|등급|조건|번호|코드)|배송비|수수료|판매가|정가|재고|혜택|비고"
    "|종류|유형|단위|카테고리|no|price|fee|stock|region|category|type"
)
_AMOUNT = re.compile(r"[₩$]?\d[\d,.~ ]*\D{0,3}")
_AMOUNT_NAME = re.compile("(?:(?<![불추])가|(?<![무유완종])료|[비금액량율]|price|cost|fee)$")
_NAME_CHARS = 20


def find_tables(sheet: Sheet, wanted: Sequence[str]) -> list[Table]:
    if sheet.header is not None:
        return [find_table(sheet)]
    return [
        find_table(replace(sheet, rows=rows), wanted)
        for part in _side_by_side(sheet, wanted)
        for rows in _stacked(part, wanted)
    ]


def _first_table(sheet: Sheet, wanted: Sequence[str]) -> Table:
    """For its header alone."""
    return find_table(Sheet(rows=sheet.rows[: HEADER_ROWS + 1]), wanted)


def _side_by_side(sheet: Sheet, wanted: Sequence[str]) -> Iterator[Sheet]:
    """A table starts after an empty column, or where the header starts over."""
    table = _first_table(sheet, wanted)
    used = set(table.names) | sheet.hidden_columns
    for column in (
        set(range(max((len(row) for _, row in sheet.rows[len(table.title_rows) :]), default=0))) - used
    ):
        if any(
            column < len(row) and row[column] not in (None, "")
            for _, row in sheet.rows[len(table.title_rows) :]
        ):
            used.add(column)
    blocks = [
        [each for _, each in run] for _, run in groupby(enumerate(sorted(used)), lambda at: at[1] - at[0])
    ]
    starts = [block[0] for block in blocks[1:] if len(block) > 1 and _is_own_table(sheet, block)]
    first = min(table.names, default=0)
    starts += [
        column
        for column, name in table.names.items()
        if column > first + 1 and name == table.names[first]
        if table.names.get(column + 1, "") == table.names.get(first + 1)
    ]
    if not starts:
        yield sheet
        return
    edges = [0, *sorted(set(starts)), max(used) + 1]
    for left, right in pairwise(edges):
        rows = [
            (number, [""] * left + row[left:right])
            for number, row in sheet.rows
            if row_names(row[left:right])
        ]
        positions = {number: index for index, (number, _) in enumerate(sheet.rows)}
        gaps = {
            number for (above, _), (number, _) in pairwise(rows) if positions[number] > positions[above] + 1
        }
        yield replace(sheet, rows=rows, after_blank=sheet.after_blank | gaps, delimited=False)


def _is_own_table(sheet: Sheet, columns: list[int]) -> bool:
    """Columns after a spacer may instead go on with the table to their left."""
    left, right = columns[0], columns[-1] + 1
    own = [(number, names) for number, row in sheet.rows if len(names := row_names(row[left:right])) > 1]
    if len(own) < 2 or not _are_labels(header := list(own[0][1].values())):
        return False
    beside = [(number, names) for number, row in sheet.rows if len(names := row_names(row[:left])) > 1]
    if not beside:
        return False
    ends_differ = (own[0][0], own[-1][0]) != (beside[0][0], beside[-1][0])
    is_faq = any(is_question(name) for _, names in beside for name in names.values())
    has_title = any(is_named(name, TITLE_COLUMN) for name in header)
    labels_rows = is_named(header[0], "분류|구분|카테고리|비고|category")
    return has_title or (_is_header(header) and (ends_differ or (is_faq and not labels_rows)))


def _stacked(sheet: Sheet, wanted: Sequence[str]) -> Iterator[list[Row]]:
    """Each table's rows, from the caption above its header on."""
    rows, first = sheet.rows, _first_table(sheet, wanted)
    start, header, body = 0, first.names, len(first.title_rows) + 1
    # A table whose columns are less well known may stand above the one that was recognised.
    for index in range(len(first.title_rows) - 1):
        if _is_header(list(row_names(rows[index][1]).values())) and len(row_names(rows[index + 1][1])) > 1:
            header, body = row_names(rows[index][1]), index + 1
            break
    for index in range(body + 1, len(rows) - 1):
        number, row = rows[index]
        is_set_off = not sheet.after_blank.isdisjoint((number, rows[index - 1][0]))
        lead = next(filter(None, row), None)
        if not is_set_off and not (isinstance(lead, str) and (lead in header.values() or _is_name(lead))):
            continue
        names = row_names(row)
        if names == header or index <= body or not _are_labels(labels := list(names.values())):
            continue
        has_caption = len(row_names(rows[index - 1][1])) == 1 and index - 1 > body
        is_set_off = number in sheet.after_blank or (is_set_off and has_caption)
        below = list(takewhile(lambda each: each[0] not in sheet.after_blank, rows[index + 1 : index + 6]))
        above = rows[body : min(body + 5, index - has_caption)]
        if (
            _is_header(labels)
            or set(labels) <= set(header.values())
            or (is_set_off and _heads_amounts(names, [] if has_caption else above, below))
            or (is_set_off and _breaks_pattern(names, above, below))
        ):
            end = index - (has_caption and rows[index - 1][0] in sheet.after_blank)
            yield rows[start:end]
            start, header, body = end, names, index + 1
    yield rows[start:]


def _are_labels(names: list[str]) -> bool:
    return len(names) > 1 and all(
        is_short(name, _NAME_CHARS) and not is_question(name) and not _AMOUNT.fullmatch(name)
        for name in names
    )


def _is_name(text: str) -> bool:
    return len(text) <= _NAME_CHARS // 2 and _is_common_name(text)


@lru_cache(maxsize=4096)
def _is_common_name(text: str) -> bool:
    return bool(_COMMON_NAME.fullmatch(column_key(text)))


def _is_header(names: list[str]) -> bool:
    return _are_labels(names) and sum(map(_is_name, names)) * 3 >= len(names) * 2


def _texts(rows: list[Row], column: int) -> list[str]:
    return [row_names(row).get(column, "") for _, row in rows]


def _are_amounts(rows: list[Row], column: int) -> bool:
    return bool(rows) and all(map(_AMOUNT.fullmatch, _texts(rows, column)))


def _heads_amounts(names: dict[int, str], above: list[Row], below: list[Row]) -> bool:
    """Only amounts stand under some of the names. One word such as 품절, amid amounts, is no name."""
    columns = [column for column in names if _are_amounts(below, column)]
    return len({names[column] for column in columns}) > 1 or any(
        _AMOUNT_NAME.search(column_key(names[column])) or not _are_amounts(above[:1], column)
        for column in columns
    )


def _breaks_pattern(names: dict[int, str], above: list[Row], below: list[Row]) -> bool:
    """A column held only amounts or only questions, and from this row on it holds other labels."""

    def ends(column: int) -> bool:
        before, after = _texts(above, column), _texts(below, column)
        is_uniform = _are_amounts(above, column) or all(map(is_question, before))
        return is_uniform and _are_labels(after) and all(after) and names[column] not in after

    has_sentences = any(is_sentence(text) for _, row in below for text in row_names(row).values())
    return len(above) > 1 and not has_sentences and any(map(ends, names))
