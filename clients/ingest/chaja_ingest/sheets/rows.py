"""Turns each row of a table into a document."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from chaja_ingest.content import Sheet
from chaja_ingest.drafts import Draft, Drafts
from chaja_ingest.errors import FileError
from chaja_ingest.exclusions import Exclusions, name_key
from chaja_ingest.marks import MARKER, is_marked, refuse_stray_mark, stray_mark
from chaja_ingest.phrasings import split_phrasings
from chaja_ingest.sheets.cells import as_json, as_text, foreign_notation, typed_column
from chaja_ingest.sheets.columns import (
    QUESTION_COLUMN,
    ColumnOptions,
    Roles,
    Table,
    UnclearColumns,
    find_roles,
    is_named,
    row_names,
)
from chaja_ingest.sheets.private import private_name, private_values
from chaja_ingest.text import tidy

# Lines such as `작성일 | 2024-03-01` above a header. More of them are probably a table.
_PREAMBLE_ROWS = 2
# The title of a row that sums up the others, or of a line that only closes the table.
_TOTAL = re.compile(r"(?:합|총 ?합?|소) ?계|총 ?합|(?:grand |sub)?total|[-=`*]{3,}", re.IGNORECASE)


def table_drafts(
    sheet: Sheet,
    table: Table,
    options: ColumnOptions,
    sections: Exclusions,
    columns: Exclusions,
    *,
    whole_rows: bool = False,
) -> Drafts:
    """With `whole_rows`, for a table with no known column, each row is written out under its header."""
    result = Drafts()
    names = _public_columns(sheet, table, columns, result)
    asked_for = set(map(name_key, options.chosen + options.publish))

    def withhold(reasons: dict[int, str]) -> None:
        for column, reason in reasons.items():
            if reason and name_key(names[column]) not in asked_for:
                result.private_columns[names[column]] = reason
                result.left_out.append(f"column {names.pop(column)}, which looks like {reason}")

    withhold({column: private_name(name) for column, name in names.items()})
    roles = Roles(None, None, [], []) if whole_rows else find_roles(names, options)
    others = [each for each in names if each not in (roles.title, *roles.text, *roles.phrasings)]
    withhold(
        {
            each: private_values([_cell(row, each) for _, row in table.rows])
            for each in others
            if each != roles.id
        }
    )
    if whole_rows and not (names and table.rows):
        return result
    if not table.rows:
        raise UnclearColumns("there are no rows under the header")
    roles = replace(roles, title=min(names)) if whole_rows else roles
    needs_text = roles.title is None or is_named(names[roles.title], QUESTION_COLUMN)
    caption = [name for _, row in table.title_rows[-1:] for name in row_names(row).values()][:1]
    kept, unanswered = [], []
    for number, row, title in _public_rows(sheet, table, roles.title, sections, result):
        values = _values(number, row, names)
        text = _joined(row, values, roles.text)
        is_total = not text and bool(_TOTAL.fullmatch(title))
        if whole_rows and not is_total:
            title = " > ".join(filter(None, (*caption, title)))
            text = " | ".join(
                f"{names[at]}: {as_text(each)}" for at, each in values.items() if each not in (None, "")
            )
        if is_total:
            result.left_out.append(f"row {number}, “{title}”")
        elif text or (title and not needs_text):
            phrasings = split_phrasings(_joined(row, values, roles.phrasings)) if roles.phrasings else ()
            kept.append((number, values, title, text or title, phrasings))
        elif any(values.values()):
            unanswered.append(number)
    if not kept and not result.left_out:
        raise UnclearColumns(f"every row is empty in column “{names[(roles.text or [roles.title or 0])[0]]}”")
    ids = _ids([(number, values) for number, values, *_ in kept], roles.id, names, chosen=bool(options.id))
    roles = roles if any(ids) else replace(roles, id=None)
    extra = {each: names[each] for each in others if each in names and each not in (roles.id, roles.title)}
    metadata = _metadata([values for _, values, *_ in kept], extra, typed=sheet.header is None)
    result.drafts = [
        Draft(title, text, each, key, phrasings)
        for (_, _, title, text, phrasings), key, each in zip(kept, ids, metadata, strict=True)
    ]
    result.notes.append(_describe(names, roles, extra, metadata))
    for name in extra.values() if sheet.header is None else ():
        if example := foreign_notation([each.get(name) for each in metadata[:100]]):
            result.warnings.append(f"“{example}” in column “{name}” stays text; write 2024-01-31 or 1234.5")
    if unanswered:
        result.left_out.append(
            f"rows with no text: {', '.join(map(str, unanswered[:20]))}" + " …" * (len(unanswered) > 20)
        )
    if sum(len(row_names(row)) > 1 for _, row in table.title_rows) > _PREAMBLE_ROWS:
        last = table.title_rows[-1][0]
        result.warnings.append(f"the rows up to {last} stand above the header, and were not read")
    return result


def _values(number: int, row: list[Any], names: dict[int, str]) -> dict[int, Any]:
    try:
        values = {column: as_json(row[column]) if column < len(row) else None for column in names}
    except FileError as error:
        raise FileError(f"row {number}: {error}") from error
    for column, value in values.items() if MARKER.search(" ".join(map(str, values.values()))) else ():
        refuse_stray_mark(str(value), f"row {number}, column “{names[column]}”")
    return values


def _joined(row: list[Any], values: dict[int, Any], columns: list[int]) -> str:
    texts = [values[at] if isinstance(values[at], str) else as_text(_cell(row, at)) for at in columns]
    return "\n".join(filter(None, texts))


def _cell(row: list[Any], column: int | None) -> Any:
    return row[column] if column is not None and column < len(row) else None


def _public_rows(
    sheet: Sheet, table: Table, title_column: int | None, sections: Exclusions, result: Drafts
) -> Iterator[tuple[int, list[Any], str]]:
    """Each row that is not internal, with its number and its title."""
    for number, row in table.title_rows:
        for text in {tidy(str(cell)) for cell in row if cell} - set(table.names.values()):
            if is_marked(text):
                raise stray_mark(text, f"row {number}")
    titles = [tidy(as_text(_cell(row, title_column))) for _, row in table.rows]
    hiding = False
    for (number, row), title, named in zip(table.rows, titles, sections.select(zip(titles)), strict=True):
        if hiding and not title and sheet.header is None:  # A long answer goes on in the rows below.
            result.left_out.append(f"row {number}, which has no title and follows an internal row")
        elif hiding := bool(named or MARKER.search(title)):
            if len(table.names) > 1 and sum(map(bool, row)) == 1 and number != table.rows[-1][0]:
                raise FileError(
                    f"row {number}, “{title}”, may head the rows below it, so it is unclear what to leave "
                    "out; mark each internal row's title, or move those rows to a marked sheet"
                )
            result.left_out.append(title)
        else:
            yield number, row, title


def _public_columns(sheet: Sheet, table: Table, columns: Exclusions, result: Drafts) -> dict[int, str]:
    names: dict[int, str] = {}
    repeats: Counter[str] = Counter()
    for (column, name), named in zip(
        table.names.items(), columns.select(zip(table.names.values())), strict=True
    ):
        if column in sheet.hidden_columns:
            result.left_out.append(f"hidden column {name}")
        elif named or is_marked(name):
            result.left_out.append(f"column {name}")
        else:
            shown = as_text(name)
            repeats[shown] += 1
            names[column] = shown if repeats[shown] == 1 else f"{shown} ({repeats[shown]})"
    unnamed = set()
    named_width = next(column for column in count() if column not in table.names)
    for number, row in table.rows if sheet.header is None else []:
        for column, cell in enumerate(row[named_width:], named_width):
            if cell and column not in table.names and column not in sheet.hidden_columns:
                refuse_stray_mark(str(cell), f"row {number}, a column with no name")
                unnamed.add(column + 1)
    result.left_out += [f"column {column}, which has no name" for column in sorted(unnamed)]
    return names


def _ids(
    rows: list[tuple[int, dict[int, Any]]], column: int | None, names: dict[int, str], chosen: bool
) -> list[str]:
    ids = ["" if column is None else tidy(as_text(values[column])) for _, values in rows]
    if all(re.fullmatch(r"\d+\.0|", key) for key in ids):  # As pandas writes whole numbers.
        ids = [key.removesuffix(".0") for key in ids]
    first: dict[str, int] = {}
    for (number, _), key in zip(rows, ids, strict=True):
        if key and column is not None and first.setdefault(key, number) != number:
            if chosen or is_named(names[column], "id"):
                raise FileError(f"rows {first[key]} and {number} have the same {names[column]}, “{key}”")
            return [""] * len(rows)  # Such as a product's code, on each of its options.
    return ids


def _metadata(rows: list[dict[int, Any]], names: dict[int, str], *, typed: bool) -> list[dict[str, Any]]:
    metadata: list[dict[str, Any]] = [{} for _ in rows]
    for column, name in names.items():
        values = [row[column] for row in rows]
        for each, value in zip(metadata, typed_column(name, values) if typed else values, strict=True):
            if value not in (None, ""):
                each[name] = value
    return metadata


def _describe(
    names: dict[int, str], roles: Roles, others: dict[int, str], metadata: list[dict[str, Any]]
) -> str:
    def typed(name: str) -> str:
        """A filter on numbers passes over text, so the summary says which is which."""
        values = [each[name] for each in metadata if name in each]
        numbers = sum(type(value) in (int, float) for value in values)
        rest = f", but {len(values) - numbers} as text" if numbers < len(values) else ""
        return f"{name} (numbers{rest})" if numbers else name

    parts = {
        "id": [] if roles.id is None else [names[roles.id]],
        "title": [] if roles.title is None else [names[roles.title]],
        "text": [names[column] for column in roles.text],
        "phrasings": [names[column] for column in roles.phrasings],
        "metadata": list(map(typed, others.values())),
    }
    return "; ".join(f"{role}: {', '.join(columns)}" for role, columns in parts.items() if columns)
