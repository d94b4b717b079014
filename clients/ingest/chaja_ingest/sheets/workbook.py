"""Turns a file's sheets, and each of their tables, into drafts."""

from collections import Counter
from dataclasses import replace

from chaja_ingest.content import Sheet
from chaja_ingest.drafts import Draft, Drafts
from chaja_ingest.errors import FileError
from chaja_ingest.exclusions import Exclusions, name_key
from chaja_ingest.marks import is_marked
from chaja_ingest.sheets.columns import ColumnOptions, UnclearColumns
from chaja_ingest.sheets.layout import find_tables
from chaja_ingest.sheets.rows import table_drafts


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
                _add_summary(result, part, place)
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
    tables = find_tables(sheet, options.chosen)
    parts: dict[int, Drafts] = {}
    errors = []
    fitting = [
        set(map(name_key, options.chosen)) <= set(map(name_key, each.names.values())) for each in tables
    ]
    for index, table in enumerate(tables):
        # The columns that were chosen may be those of one table only.
        own = options if fitting[index] or not any(fitting) else ColumnOptions(publish=options.publish)
        try:
            parts[index] = table_drafts(sheet, table, own, sections, columns)
        except UnclearColumns as error:
            errors.append(error)
    if not parts:
        raise errors[0]
    result = Drafts()
    for index, table in enumerate(tables):
        unchosen = ColumnOptions(publish=options.publish)
        part = parts.get(index) or table_drafts(sheet, table, unchosen, sections, columns, whole_rows=True)
        taken = {draft.id for draft in result.drafts if draft.id}
        clash = any(draft.id in taken for draft in part.drafts)
        result.drafts += [
            replace(each, id=f"{index + 1}/{each.id}") if clash and each.id else each for each in part.drafts
        ]
        _add_summary(result, part, f"table {index + 1}: " if len(tables) > 1 else "")
    if sheet.hidden_rows:
        result.left_out.append(f"hidden rows ({sheet.hidden_rows} in all)")
    return result


def _add_summary(result: Drafts, part: Drafts, place: str) -> None:
    result.left_out += part.left_out
    result.private_columns |= part.private_columns
    result.notes += [place + note for note in part.notes]
    result.warnings += [place + warning for warning in part.warnings]
