"""Makes a collection match some files, one commit for each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from chaja import Client, Document, InvalidRequest, NotFound
from chaja_cli.errors import CommandError
from chaja_cli.files import explain
from chaja_cli.indexing.plan import IndexOptions, Plan, Planner
from chaja_cli.indexing.sources import find_files, is_gone
from chaja_cli.output import Progress, counted


@dataclass(slots=True)
class Outcome:
    file: str
    source: str = ""
    documents: list[Document] = field(default_factory=list)
    added: int = 0
    changed: int = 0
    removed: int = 0
    left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str = ""


def sync(
    client: Client, collection: str, paths: list[Path], options: IndexOptions, progress: Progress
) -> Iterator[Outcome]:
    files, skipped = find_files(paths)
    if options.source and len(files) != 1:
        raise CommandError("--source names one file, but several were given")
    planner = Planner(client, collection, options, files)
    plans = []
    for number, file in enumerate(files):
        progress(f"Reading {file.shown}", number, len(files))
        plans.append(planner.plan(file))
    planner.fail_on_unmatched_exclusions(plans)
    gone = _gone(planner, plans, [path.resolve() for path in paths if path.is_dir()])
    if any(plan.error and plan.source not in planner.stored for plan in plans):
        # The file that failed may be one of these under a new name.
        yield from (
            Outcome(name, notes=["the file is gone; its documents stay until no new file fails"])
            for name in gone
        )
        gone = {}
    writer = _Writer(client, collection, options.dry_run, gone)
    for number, plan in enumerate(plans):
        if not plan.error:
            progress(
                f"Indexing {plan.file.shown} ({counted(len(plan.result.drafts), 'document')})",
                number,
                len(plans),
            )
        yield from writer.write(plan)
    yield from map(writer.remove, list(gone))
    yield from (Outcome(name, left_out=["the whole file, which is of an unknown kind"]) for name in skipped)


def _gone(planner: Planner, plans: list[Plan], folders: list[Path]) -> dict[str, str]:
    """The sources whose files were in these folders and no longer are, with their paths."""
    present = {plan.source for plan in plans}
    # If a folder was moved, its deleted files are still recorded under the old path, so look there too.
    places = set(folders)
    for plan in plans:
        old = Path(planner.stored[plan.source].path) if plan.source in planner.stored else plan.file.path
        for folder in folders if old != plan.file.path else []:
            inner = plan.file.path.parts[len(folder.parts) :]
            if plan.file.path.is_relative_to(folder) and old.parts[-len(inner) :] == inner:
                places.add(old.parents[len(inner) - 1])
    places = {place for place in places if place in folders or not place.exists()}
    return {
        name: settings.path
        for name, settings in planner.stored.items()
        if name not in present and planner.sizes[name] and is_gone(settings)
        if not places.isdisjoint(Path(settings.path).parents)
    }


@dataclass(slots=True)
class _Writer:
    client: Client
    collection: str
    dry_run: bool
    gone: dict[str, str]
    # The source of each id that a dry run would have stored so far.
    claimed: dict[str, str] = field(default_factory=dict)

    def write(self, plan: Plan) -> Iterator[Outcome]:
        outcome = Outcome(plan.file.shown, plan.source, error=plan.error)
        if not plan.error:
            outcome.left_out, outcome.warnings = plan.result.left_out, plan.result.warnings
            outcome.notes = plan.result.notes + [
                f"left out {explain(each)}" for each in plan.result.skipped_sheets
            ]
            if plan.result.private_columns:
                outcome.notes.append("to send a column that looks private, give --publish-column NAME")
        if plan.source and not plan.error:
            try:
                yield from self._replace(plan, outcome)
            except InvalidRequest as error:
                outcome = Outcome(plan.file.shown, plan.source, error=str(error))
        yield outcome

    def _replace(self, plan: Plan, outcome: Outcome) -> Iterator[Outcome]:
        result, owners = plan.result, self._other_owners(plan)
        if owners - self.gone.keys():
            result.prefix_ids()
            outcome.notes.append(
                f"{min(owners) or 'an upsert'} already uses some of its ids, so they start with "
                f"“{plan.source}#”; to have a file take another's place, give --source"
            )
        else:
            # A renamed file can only take its ids along once its old source has let go of them.
            yield from map(self.remove, sorted(owners))
        outcome.documents = result.documents()
        if self.dry_run and owners and result.own_ids():
            # The old source still has the ids, so the service would refuse even a dry run.
            outcome.added = len(outcome.documents)
            return
        changes = self.client.replace_source(
            self.collection,
            plan.source,
            outcome.documents,
            settings=result.settings.dump() if result.settings else None,
            dry_run=self.dry_run,
        )
        outcome.added, outcome.changed, outcome.removed = changes.added, changes.changed, changes.removed

    def _other_owners(self, plan: Plan) -> set[str]:
        ids = plan.result.own_ids()
        try:
            owners = {document.source for document in self.client.get_documents(self.collection, ids)}
        except NotFound:
            owners = set()
        if self.dry_run:
            owners |= {self.claimed.setdefault(each, plan.source) for each in ids}
        return owners - {plan.source}

    def remove(self, source: str) -> Outcome:
        """Its exclusions stay on the service, in case the file comes back."""
        changes = self.client.replace_source(self.collection, source, [], dry_run=self.dry_run)
        return Outcome(self.gone.pop(source), source, removed=changes.removed, notes=["the file is gone"])
