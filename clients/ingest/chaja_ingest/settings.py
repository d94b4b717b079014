"""What is remembered about a source from one version of its file to the next."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Self


@dataclass(frozen=True, slots=True)
class SourceSettings:
    """The service keeps this as a source's `settings`, so the fields' names are stored data."""

    # Where the file lies, if it was indexed from a disk.
    path: str = ""
    # Digests, since even a heading can be a secret.
    excluded_sections: list[str] = field(default_factory=list)
    excluded_columns: list[str] = field(default_factory=list)
    id_column: str = ""
    title_column: str = ""
    text_columns: list[str] = field(default_factory=list)
    published_columns: list[str] = field(default_factory=list)
    # Whether a sheet's own ids start with the source's name, because another source has the same ones.
    prefix_ids: bool = False

    @classmethod
    def parse(cls, settings: str) -> Self:
        """Other clients may keep anything there."""
        try:
            stored = json.loads(settings)["chaja_index"]
        except (ValueError, TypeError, KeyError):
            return cls()
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})

    @classmethod
    def is_upload(cls, settings: str) -> bool:
        """Whether these settings are of a file that came as bytes, and so has no path."""
        return '"chaja_index"' in settings and not cls.parse(settings).path

    def dump(self) -> str:
        return json.dumps({"chaja_index": asdict(self)})
