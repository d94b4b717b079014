"""Labelled questions, for `eval` and `compare`: a sheet, or a BEIR folder."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chaja import Document
from chaja_cli.errors import CommandError
from chaja_cli.files import naming_file, read_file
from chaja_ingest.content import Sheet
from chaja_ingest.exclusions import name_key
from chaja_ingest.sheets.cells import as_text
from chaja_ingest.sheets.columns import QUESTION_COLUMN, Table, find_table, is_named
from chaja_ingest.text import tidy

_QUESTION = f"{QUESTION_COLUMN}|query|검색어"
_EXPECTED = (
    "sections?|expected|relevant|(doc|document|section)?(id|title)s?|document"
    "|정답(문서|조항|섹션)?|문서|조항|섹션|제목"
)
_KEYWORDS = "keywords?|키워드"


@dataclass(slots=True)
class LabelledQuestion:
    text: str
    # Each right document, by its id or title, with its grade.
    expected: dict[str, float] = field(default_factory=dict)
    keywords: list[str] = field(default_factory=list)


def read_questions(path: Path) -> list[LabelledQuestion]:
    with naming_file(path):
        questions = _beir(path) if path.is_dir() else _sheet_questions(path)
    if not questions:
        raise CommandError(f"{path} holds no labelled question")
    return questions


def _first_sheet(path: Path) -> Sheet:
    with naming_file(path):
        sheets = [sheet for sheet in read_file(path).sheets if sheet.rows and not sheet.hidden]
    if not sheets:
        raise CommandError(f"{path} is not a sheet (CSV, TSV, XLSX, JSON or JSON Lines)")
    return sheets[0]


def _sheet_questions(path: Path) -> list[LabelledQuestion]:
    sheet = _first_sheet(path)
    table = find_table(sheet, patterns=(_QUESTION, _EXPECTED, _KEYWORDS))
    text, expected, keywords = (
        next((column for column, name in table.names.items() if is_named(name, pattern)), None)
        for pattern in (_QUESTION, _EXPECTED, _KEYWORDS)
    )
    if len(table.names) == 2 and text is None and keywords is None:
        text, expected = table.names
        table = table if is_named(table.names[expected], _EXPECTED) else Table(table.names, sheet.rows)
    elif len(table.names) == 2 and expected is None and keywords is None:
        (expected,) = set(table.names) - {text}
    if text is None or (expected is None and keywords is None):
        found = ", ".join(table.names.values())
        raise CommandError(
            f"{path} needs the columns question and section (an id or a title); it has {found}"
        )
    questions: dict[str, LabelledQuestion] = {}
    for _, row in table.rows:
        cells: dict[int | None, str] = defaultdict(str, enumerate(map(as_text, row)))
        # A sheet that is pasted from a chat can end in its code fence.
        if (asked := tidy(cells[text])).strip("`"):
            question = questions.setdefault(asked, LabelledQuestion(asked))
            question.expected |= dict.fromkeys(cells[expected].splitlines(), 1.0)
            question.keywords += filter(None, map(str.strip, re.split(r"\n|,(?!\d{3})", cells[keywords])))
    return list(questions.values())


def _records(path: Path) -> Iterator[dict[str, Any]]:
    sheet = _first_sheet(path)
    if not {"_id", "text"} <= set(sheet.header or []):
        raise CommandError(f"{path} needs the fields _id and text")
    return (dict(zip(sheet.header or [], row, strict=True)) for _, row in sheet.rows)


def read_corpus(folder: Path) -> list[Document]:
    return [
        Document(str(each["_id"]), each["text"] or each.get("title") or "", each.get("title") or "")
        for each in _records(folder / "corpus.jsonl")
        if each["text"] or each.get("title")
    ]


def _beir(folder: Path) -> list[LabelledQuestion]:
    questions = {
        str(each["_id"]): LabelledQuestion(as_text(each["text"]))
        for each in _records(folder / "queries.jsonl")
    }
    places = [folder / name for name in ("qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv")]
    path = next((place for place in places if place.exists()), places[0])
    for index, (number, row) in enumerate(_first_sheet(path).rows):
        try:
            query, document, grade = questions[row[0]], row[-2], float(row[-1])
        except (KeyError, IndexError, ValueError) as error:
            if index == 0:  # The header.
                continue
            raise CommandError(
                f"{path}: line {number} is not a known query's id, a document's id and a score"
            ) from error
        if grade > 0:
            query.expected[document] = grade
    return [question for question in questions.values() if question.expected]


def resolve_labels(questions: list[LabelledQuestion], documents: Iterable[Document]) -> dict[str, set[str]]:
    """The ids that each label stands for. A label that names nothing could only ever count as a miss."""
    ids: set[str] = set()
    by_title: defaultdict[str, set[str]] = defaultdict(set)
    for document in documents:
        ids.add(document.id)
        own = document.title.split(" > ")[-1]
        for name in (document.title, own, *re.split(r"(?<=\d조)(?!의)|(?<=\d 조)(?!의)", own, maxsplit=1)):
            by_title[name_key(name)].add(document.id)
    labels = dict.fromkeys(label for question in questions for label in question.expected)
    resolved = {label: {label} if label in ids else by_title[name_key(label)] for label in labels}
    if unknown := [label for label, found in resolved.items() if not found]:
        shown = ", ".join(f"“{label}”" for label in unknown[:5])
        raise CommandError(f"labels that match no document's id or title ({len(unknown)}): {shown}")
    return resolved
