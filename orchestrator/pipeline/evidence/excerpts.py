"""Cuts quotes from a section so that none loses its table header, its list or its exception."""

import re
from collections.abc import Collection

from orchestrator.text import sentence_spans

Span = tuple[int, int]

_LIST_CHARS = 600
_LEAD_IN = re.compile(
    r"(?:다음|아래)(?:[과와] 같|의? ?각 ?[호목]|의 |에 해당)|as follows|the following|:\s*$"
)
_LIST_MARK = re.compile(r"\s*(?:(\(\d+\))|(\d+\))|(\d+\.\s)|([①-⑳])|([가-하][.)]\s)|([-–•·*]))")
_QUALIFIES = re.compile(r"\s*(?:(?:다만|단|이때|이 경우|그러나|하지만|However|But|Except|Unless)\b|※)")


def quotable_spans(text: str) -> list[Span]:
    """Sentences, and whole table rows."""
    spans, start = [], 0
    for line in text.splitlines(keepends=True):
        inner = [(0, len(line))] if _is_row(line) else sentence_spans(line)
        spans += [(start + a, start + b) for a, b in inner if re.search(r"\w", line[a:b])]
        start += len(line)
    return spans


def excerpts(text: str, spans: list[Span], chosen: Collection[int]) -> list[str]:
    """The chosen spans in the text's order, with what belongs to them. Neighbours become one quote."""
    kept = set(chosen)
    for n in chosen:
        kept.update(range(n, n + 1 + _list_length(text, spans[n], spans[n + 1 :])))
    runs: list[Span] = []
    for n, (start, end) in enumerate(spans):
        if n in kept or (n - 1 in kept and _QUALIFIES.match(text, start)):
            joins = runs and runs[-1][1] == spans[n - 1][1]
            runs.append((runs.pop()[0] if joins else start, end))
    return [_with_header(text, start, end) for start, end in runs]


def with_table_header(text: str, quote: str) -> str:
    start = text.find(quote)
    return quote if start < 0 else _with_header(text, start, start + len(quote))


def _with_header(text: str, start: int, end: int) -> str:
    """A span that starts in a table grows to whole rows, below the table's first row."""
    row_start = text.rfind("\n", 0, start) + 1
    rows = text[row_start:end].rstrip("\n")
    rows += text[row_start + len(rows) :].partition("\n")[0]
    if not _is_row(rows.partition("\n")[0]):
        return text[start:end].strip()
    header = ""
    for line in reversed(text[:row_start].splitlines()):
        if not _is_row(line):
            break
        header = line
    # Indexed files name the column in each cell, "| 지역: 제주 |", and have no header row.
    return (rows if ": " in header else f"{header}\n{rows}").strip()


def _is_row(line: str) -> bool:
    return line.lstrip().startswith("|") or " | " in line


def _list_length(text: str, lead: Span, following: list[Span]) -> int:
    """How many spans `lead` announces: those up to the next clause that is numbered as its own is."""
    if not _LEAD_IN.search(text, *lead):
        return 0
    own_mark = _mark(text, text.rfind("\n", 0, lead[0]) + 1)
    for count, (start, end) in enumerate(following):
        if (own_mark and _mark(text, start) == own_mark) or end - lead[0] > _LIST_CHARS:
            return count
    return len(following)


def _mark(text: str, start: int) -> int | None:
    found = _LIST_MARK.match(text, start)
    return found.lastindex if found else None
