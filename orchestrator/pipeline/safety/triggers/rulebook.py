"""The rules as their TOML files give them."""

import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from orchestrator.errors import explain

Kind = Literal["emergency", "crisis"]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Cue(_Table):
    words: str
    where: Literal["before", "after", "inside", "near", "anywhere"]
    within: int = Field(1, ge=0, le=200)


class Excuse(Cue):
    other_sentences: bool = False
    unless_between: str | None = None
    unless: list[Cue] = []


class Rule(_Table):
    name: str
    kind: Kind = "emergency"
    find: str
    then: str | None = None
    within: int = Field(30, ge=0, le=200)
    needs: list[Cue] = []
    excuses: list[str] = []


class Examples(_Table):
    folder: Path
    threshold: float = Field(0.85, gt=0, lt=1)
    words: list[str] = []

    def read(self, label: str) -> list[str]:
        return (self.folder / f"{label}.txt").read_text(encoding="utf-8-sig").splitlines()

    @field_validator("folder")
    @classmethod
    def _beside_the_rules(cls, folder: Path, info: ValidationInfo) -> Path:
        return Path(info.context or "", folder)


class Rulebook(_Table):
    rules: list[Rule] = Field(min_length=1)
    excuses: dict[str, Excuse] = {}
    excuse_groups: dict[str, list[str]] = {}
    words: dict[str, list[str]]
    never_skip: list[str] = []
    spellings: dict[str, list[str]] = {}
    examples: Examples | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for rule in self.rules:
            if unknown := set(self._excuse_names(rule)) - set(self.excuses):
                raise ValueError(f"the rule {rule.name!r} names an unknown excuse, {min(unknown)!r}")
        return self

    def excuses_for(self, rule: Rule) -> list[Excuse]:
        return [self.excuses[name] for name in self._excuse_names(rule)]

    def lists_in_use(self) -> set[str]:
        names = {name for rule in self.rules for name in (rule.find, rule.then)}
        names |= {cue.words for rule in self.rules for cue in rule.needs}
        for excuse in self.excuses.values():
            names |= {excuse.words, excuse.unless_between, *(cue.words for cue in excuse.unless)}
        return {name for name in names if name is not None}

    def _excuse_names(self, rule: Rule) -> list[str]:
        return [name for entry in rule.excuses for name in self.excuse_groups.get(entry, [entry])]


def read_rulebook(path: Path) -> Rulebook:
    """`path` is a TOML file, or a folder of them that are read as one."""
    values: dict[str, Any] = {}
    for file in sorted(path.glob("[!.]*.toml")) if path.is_dir() else [path]:
        try:
            _merge(values, tomllib.loads(file.read_text(encoding="utf-8-sig")))
        except ValueError as error:
            raise ValueError(f"{file.name}: {error}") from None
    try:
        return Rulebook.model_validate(values, context=path if path.is_dir() else path.parent)
    except ValidationError as error:
        raise ValueError(explain(error)) from None


def _merge(values: dict[str, Any], more: dict[str, Any]) -> None:
    """Tables are joined and lists are extended, so a file of one's own can add words to any list."""
    for key, value in more.items():
        if key not in values:
            values[key] = value
        elif isinstance(value, dict) and isinstance(values[key], dict):
            _merge(values[key], value)
        elif isinstance(value, list) and isinstance(values[key], list):
            values[key] += value
        else:
            raise ValueError(f"{key!r} is already set by another file")
