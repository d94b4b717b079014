"""Reads the files of one run and works out what each source should hold. Nothing is written here."""

import shlex
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from chaja import Client
from chaja_cli.files import explain, read_file
from chaja_cli.indexing.sources import File, free_name, is_gone, stored_sources
from chaja_ingest import FileError, Ingested, Options, Splitter, is_internal_file, readable_name
from chaja_ingest.content import Content
from chaja_ingest.marks import unmarked_key


@dataclass(frozen=True, slots=True)
class IndexOptions(Options):
    source: str = ""
    dry_run: bool = False


@dataclass(slots=True)
class Plan:
    file: File
    result: Ingested
    error: str = ""

    @property
    def source(self) -> str:
        return self.result.source


class Planner:
    def __init__(self, client: Client, collection: str, options: IndexOptions, files: list[File]) -> None:
        self._client, self._collection, self._given_source = client, collection, options.source
        self.stored, self.sizes, self._uploaded = stored_sources(client, collection)
        self._splitter = Splitter(options, self.stored)
        self._by_path = {settings.path: name for name, settings in self.stored.items()}
        self._taken = set(self.stored)
        self._name_counts = Counter(readable_name(file.path.name) for file in files)
        # Sources whose files are gone, and may turn up in another folder or with a mark in their names.
        self._gone_by_name: defaultdict[str, list[str]] = defaultdict(list)
        self._gone_by_path: dict[str, str] = {}
        for name, settings in self.stored.items():
            if is_gone(settings):
                self._gone_by_name[readable_name(Path(settings.path).name)].append(name)
                self._gone_by_path[unmarked_key(settings.path)] = name

    def plan(self, file: File) -> Plan:
        path = str(file.path)
        source = self._given_source or self._by_path.get(path, "") or self._uploaded_as(file.path)
        if is_internal_file(path):
            return Plan(
                file, Ingested.internal_file(source or self._gone_by_path.get(unmarked_key(path), ""))
            )
        try:
            content = read_file(file.path)
            if source:
                result = self._splitter.split(content, path, source)
            else:
                result = self._as_moved_source(file.path, content) or self._as_new_source(file.path, content)
        except FileError as error:
            return Plan(file, Ingested(source=source), explain(error))
        result.settings = result.settings and replace(result.settings, path=path)
        return Plan(file, result)

    def fail_on_unmatched_exclusions(self, plans: list[Plan]) -> None:
        errors = self._splitter.unmatched_exclusions([plan.result for plan in plans])
        for plan, error in zip(plans, errors, strict=False):
            plan.error = plan.error or explain(error)

    def _uploaded_as(self, path: Path) -> str:
        """A source that was uploaded has no path, and is the file of its name."""
        name = readable_name(path.name)
        return name if name in self._uploaded and self._name_counts[name] == 1 else ""

    def _as_moved_source(self, path: Path, content: Content) -> Ingested | None:
        """A source whose file is gone is this file, moved, if it has its name and most of its titles."""
        candidates = self._gone_by_name[readable_name(path.name)]
        # The closest path first, for a moved folder that holds several files of one name.
        for source in sorted(candidates, key=lambda each: -_shared_end(path, self.stored[each].path)):
            try:
                result = self._splitter.split(content, path.name, source)
            except FileError as error:
                hint = f"read as the moved source {source}; if it is another file, name it with --source"
                raise FileError(f"{explain(error)} ({hint})") from error
            old = self._client.list_documents(self._collection, source=source).documents
            new = {draft.title or draft.text for draft in result.drafts} | set(result.left_out)
            if sum((each.title or each.text) in new for each in old) * 2 >= len(old):
                candidates.remove(source)
                return result
        return None

    def _as_new_source(self, path: Path, content: Content) -> Ingested:
        name = readable_name(path.name)
        source = free_name(path, self._taken, shared=self._name_counts[name] > 1)
        self._taken.add(source)
        result = self._splitter.split(content, path.name, source)
        if name in self.stored and self._name_counts[name] == 1:
            result.notes.append(
                f"{name} is another file of this name, and stays; to replace it, drop this source "
                f"and index again with --source {shlex.quote(name)}"
            )
        return result


def _shared_end(path: Path, other: str) -> int:
    pairs = zip(reversed(path.parts), reversed(Path(other).parts), strict=False)
    return next((count for count, (ours, theirs) in enumerate(pairs) if ours != theirs), len(path.parts))
