"""Reads the files of one run and works out what each source should hold. Nothing is written here."""

import shlex
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from chaja import Client
from chaja_cli import readers
from chaja_cli.errors import FileError
from chaja_cli.indexing.columns import ColumnOptions
from chaja_cli.indexing.drafts import Drafts
from chaja_cli.indexing.internal import Exclusions
from chaja_cli.indexing.sources import File, Memory, free_name, readable, stored_sources
from chaja_cli.indexing.split import split
from chaja_cli.readers.content import Content
from chaja_cli.readers.marker import is_marked, name_key

_TITLES_IN_MESSAGE = 30


@dataclass(frozen=True, slots=True)
class IndexOptions:
    exclude_sections: list[str] = field(default_factory=list)
    exclude_columns: list[str] = field(default_factory=list)
    forget: bool = False
    columns: ColumnOptions = field(default_factory=ColumnOptions)
    source: str = ""
    dry_run: bool = False


@dataclass(slots=True)
class Plan:
    file: File
    source: str = ""
    memory: Memory = field(default_factory=Memory)
    result: Drafts = field(default_factory=Drafts)
    sections: Exclusions = field(default_factory=Exclusions)
    columns: Exclusions = field(default_factory=Exclusions)
    error: str = ""


class Planner:
    def __init__(self, client: Client, collection: str, options: IndexOptions, files: list[File]) -> None:
        self._client, self._collection, self._options = client, collection, options
        self.stored, self.sizes = stored_sources(client, collection)
        self._by_path = {memory.path: name for name, memory in self.stored.items()}
        self._taken = set(self.stored)
        self._namesakes = Counter(readable(file.path.name) for file in files)
        self._moved: defaultdict[str, list[str]] = defaultdict(list)
        self._by_old_path: dict[str, str] = {}
        self._excluded_by: dict[str, str] = {}
        for name, memory in self.stored.items():
            self._excluded_by |= dict.fromkeys(memory.excluded_sections + memory.excluded_columns, name)
            if memory.is_gone:
                self._moved[readable(Path(memory.path).name)].append(name)
                self._by_old_path[name_key(memory.path)] = name

    def plan(self, file: File) -> Plan:
        known = self._options.source or self._by_path.get(str(file.path), "")
        try:
            if any(map(is_marked, file.path.parts)):
                known = known or self._by_old_path.get(name_key(str(file.path)), "")
                return Plan(file, known, result=Drafts(left_out=["the whole file, which is marked internal"]))
            content = readers.read(file.path)
            plan = self._read(file, content, known) if known else self._recognise(file, content)
            if plan.source not in self.stored and not self._options.forget:
                self._refuse_excluded_elsewhere(plan)
        except FileError as error:
            return Plan(file, known, error=str(error))
        return plan

    def _recognise(self, file: File, content: Content) -> Plan:
        """A source whose file is gone is this file, moved, if it has its name and most of its titles."""
        name = readable(file.path.name)
        # The closest path first, for a moved folder that holds several files of one name.
        for source in sorted(
            self._moved[name], key=lambda each: -_shared_end(file.path, self.stored[each].path)
        ):
            try:
                plan = self._read(file, content, source)
            except FileError as error:
                hint = f"read as the moved source {source}; if it is another file, name it with --source"
                raise FileError(f"{error} ({hint})") from error
            old = self._client.list_documents(self._collection, source=source).documents
            new = {draft.title or draft.text for draft in plan.result.drafts} | set(plan.result.left_out)
            if sum((each.title or each.text) in new for each in old) * 2 >= len(old):
                self._moved[name].remove(source)
                return plan
        source = free_name(file.path, self._taken, shared=self._namesakes[name] > 1)
        self._taken.add(source)
        plan = self._read(file, content, source)
        if name in self.stored and self._namesakes[name] == 1:
            plan.result.notes.append(
                f"{name} is another file of this name, and stays; to replace it, drop this source "
                f"and index again with --source {shlex.quote(name)}"
            )
        return plan

    def _read(self, file: File, content: Content, source: str) -> Plan:
        options, memory = self._options, self.stored.get(source, Memory())
        if options.forget:
            memory = Memory(prefix_ids=memory.prefix_ids)
        chosen = ColumnOptions(
            options.columns.id or memory.id_column,
            options.columns.title or memory.title_column,
            options.columns.text or memory.text_columns,
        )
        sections = Exclusions(options.exclude_sections, frozenset(memory.excluded_sections))
        columns = Exclusions(options.exclude_columns, frozenset(memory.excluded_columns))
        result = split(file.path, content, chosen, sections, columns)
        for kind, exclusions in (("section", sections), ("column", columns)):
            if exclusions.remembered - exclusions.excluded:
                raise FileError(
                    f"a {kind} that was excluded before is no longer there, and may have been renamed; run "
                    f"again with --forget, and with --exclude-{kind} for each {kind} to leave out"
                )
        if not result.drafts and not result.left_out:
            raise FileError("the file is empty: it holds no text besides headings and comments")
        result.left_out += content.left_out
        memory = replace(
            memory,
            path=str(file.path),
            excluded_sections=sorted(sections.excluded),
            excluded_columns=sorted(columns.excluded),
            id_column=chosen.id,
            title_column=chosen.title,
            text_columns=chosen.text,
        )
        return Plan(file, source, memory, result, sections, columns)

    def _refuse_excluded_elsewhere(self, plan: Plan) -> None:
        """A copy or a renamed file is a new source, and must not publish what its original kept back."""
        for kind, exclusions in (("section", plan.sections), ("column", plan.columns)):
            for digest, name in exclusions.published.items():
                if digest in self._excluded_by:
                    raise FileError(
                        f"the {kind} “{name}” was excluded from {self._excluded_by[digest]}; leave it out "
                        f"here too with --exclude-{kind}, or index this file with --forget to publish it"
                    )


def _shared_end(path: Path, other: str) -> int:
    pairs = zip(reversed(path.parts), reversed(Path(other).parts), strict=False)
    return next((count for count, (ours, theirs) in enumerate(pairs) if ours != theirs), len(path.parts))


def stop_on_unmatched_names(plans: list[Plan], options: IndexOptions) -> None:
    """A name that matches in no file is a slip, and any of the files may hold what it meant."""
    for kind, names, found in (
        ("section", options.exclude_sections, [plan.sections for plan in plans]),
        ("column", options.exclude_columns, [plan.columns for plan in plans]),
    ):
        matched = {name for exclusions in found for name in exclusions.matched_names}
        unmatched = [name for name in names if name not in matched]
        for plan, exclusions in zip(plans, found, strict=True):
            if unmatched and not plan.error:
                there = ", ".join(
                    [name for name in exclusions.published.values() if name][:_TITLES_IN_MESSAGE]
                )
                plan.error = (
                    f"--exclude-{kind} “{unmatched[0]}” matches no {kind}; the file has: {there or 'none'}"
                )
