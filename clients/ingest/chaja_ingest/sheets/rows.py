"""Turns each row of a file's sheets into a document."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from chaja_ingest.content import Sheet
from chaja_ingest.drafts import Draft, Drafts
from chaja_ingest.errors import FileError
from chaja_ingest.exclusions import Exclusions
from chaja_ingest.marks import MARKER, is_marked, refuse_stray_mark, stray_mark
from chaja_ingest.phrasings import split_phrasings
from chaja_ingest.sheets.cells import as_json, as_text, typed_column
from chaja_ingest.sheets.columns import (
    QUESTION_COLUMN,
    ColumnOptions,
    Roles,
    Table,
    UnclearColumns,
    find_roles,
    find_table,
    is_named,
)
from chaja_ingest.text import tidy


def split_rows(
    sheets: list[Sheet], options: ColumnOptions, sections: Exclusions, columns: Exclusions
) -> Drafts:
    result = Drafts()
    by_sheet: dict[str, list[Draft]] = {}
    for sheet, named in zip(sheets, sections.select((sheet.name,) for sheet in sheets), strict=True):
        place = f"sheet “{sheet.name}”: " if len(sheets) > 1 else ""
        if sheet.hidden or named or is_marked(sheet.name):
            result.left_out.append(f"{'hidden sheet' if sheet.hidden else 'sheet'} {sheet.name}")
        elif sheet.rows:
            try:
                part = _sheet(sheet, options, sections, columns)
            except UnclearColumns as error:
                # A cover or a list of codes often sits beside the data.
                result.skipped_sheets.append(error.at(place))
            except FileError as error:
                raise error.at(place) from error
            else:
                by_sheet[sheet.name] = part.drafts
                result.left_out += part.left_out
                result.notes += [place + note for note in part.notes]
    if (errors := result.skipped_sheets) and not by_sheet:
        remedies = dict.fromkeys(remedy for each in errors for remedy in each.remedies)
        raise FileError("; ".join(map(str, errors)), *remedies)
    ids = Counter(draft.id for drafts in by_sheet.values() for draft in drafts if draft.id)
    clash = any(count > 1 for count in ids.values())
    for name, drafts in by_sheet.items():
        result.drafts += [
            replace(each, id=f"{name}/{each.id}") if clash and each.id else each for each in drafts
        ]
    return result


def _sheet(sheet: Sheet, options: ColumnOptions, sections: Exclusions, columns: Exclusions) -> Drafts:
    result = Drafts()
    table = find_table(sheet, [name for name in (options.id, options.title, *options.text) if name])
    names = _public_columns(sheet, table, columns, result)
    roles = find_roles(names, options)
    if not table.rows:
        raise UnclearColumns("there are no rows under the header")
    needs_text = roles.title is None or is_named(names[roles.title], QUESTION_COLUMN)
    kept, unanswered = [], []
    for number, row, title in _public_rows(sheet, table, roles.title, sections, result):
        try:
            values = {column: as_json(_cell(row, column)) for column in names}
        except FileError as error:
            raise FileError(f"row {number}: {error}") from error
        for column, value in values.items():
            refuse_stray_mark(str(value), f"row {number}, column “{names[column]}”")
        text = "\n".join(filter(None, (as_text(_cell(row, column)) for column in roles.text)))
        if text or (title and not needs_text):
            phrasings = split_phrasings("\n".join(as_text(_cell(row, each)) for each in roles.phrasings))
            kept.append((number, Draft(title, text or title, phrasings=phrasings), values))
        elif any(values.values()):
            unanswered.append(number)
    if not kept and not result.left_out:
        raise UnclearColumns(f"every row is empty in column “{names[(roles.text or [roles.title or 0])[0]]}”")
    ids = _ids([(number, values) for number, _, values in kept], roles.id, names, chosen=bool(options.id))
    roles = roles if any(ids) else replace(roles, id=None)
    others = {
        column: name
        for column, name in names.items()
        if column not in (roles.id, roles.title, *roles.text, *roles.phrasings)
    }
    metadata = _metadata([values for _, _, values in kept], others, typed=sheet.header is None)
    result.drafts = [
        replace(draft, id=key, metadata=each)
        for (_, draft, _), key, each in zip(kept, ids, metadata, strict=True)
    ]
    result.notes.append(_describe(names, roles, others, metadata))
    if unanswered:
        result.left_out.append(
            f"rows with no text: {', '.join(map(str, unanswered[:20]))}" + " …" * (len(unanswered) > 20)
        )
    if sheet.hidden_rows:
        result.left_out.append(f"hidden rows ({sheet.hidden_rows} in all)")
    return result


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
    for number, row in table.rows if sheet.header is None else []:
        for column, cell in enumerate(row):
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
        for each, value in zip(metadata, typed_column(values) if typed else values, strict=True):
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
