"""Printing. Whatever passes through here is shown as text, never as markup or terminal commands."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

# Escape sequences start with a control character; the rest reorder text or cannot be encoded.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPE_WIDTH = 200

# Takes the current step's name, the number of steps done and their total.
Progress = Callable[[str, int, int], None]


def safe(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str = "", end: str = "\n") -> None:
    print(safe(text), end=end, flush=True)


def warn(text: str) -> None:
    print(safe(text), file=sys.stderr, flush=True)


def print_json(value: Any, indent: int | None = 2) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=asdict)
    print(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text), flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def excerpt(text: str, limit: int = 160) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A column whose name starts with `>` is set to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in columns:
        right = name.startswith(">")
        table.add_column(
            name.lstrip(">"), justify="right" if right else "left", no_wrap=right, overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(safe(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(table)


@contextmanager
def progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        last = ""

        def log(step: str, done: int, total: int) -> None:
            nonlocal last
            if step != last:
                warn(last := step)

        yield log
        return
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        SpinnerColumn,
        TextColumn,
        TimeElapsedColumn,
    )
    from rich.progress import Progress as ProgressBar

    parts = SpinnerColumn(), BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn()
    label = TextColumn("{task.description}", markup=False)
    with ProgressBar(
        *parts, label, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("")
        yield lambda step, done, total: bar.update(task, description=safe(step), completed=done, total=total)
