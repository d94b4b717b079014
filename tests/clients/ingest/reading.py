"""Saves a file and splits it. The path's suffix chooses the reader."""

from chaja_ingest import ColumnOptions, Options, Splitter, read


def drafts(path, data=None, exclude=(), exclude_columns=(), **columns):
    if data is not None:
        path.write_bytes(data.encode() if isinstance(data, str) else data)
    options = Options(list(exclude), list(exclude_columns), ColumnOptions(**columns))
    return Splitter(options, {}).split(read(path.read_bytes(), path.name), path.name, path.name)


def sections(path, data=None, **options):
    return {draft.title: draft.text for draft in drafts(path, data, **options).drafts}
