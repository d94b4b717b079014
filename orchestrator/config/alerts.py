"""The `[triggers]` table of an assistant's file."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, model_validator

from orchestrator.config.fields import RelativePath, Table, Text
from orchestrator.text import mentions, squash

# The prompt's history always holds this many turns, so that a trigger can be held over them.
RECENT_TURNS = 5


class Guidance(Table):
    text: Text
    details: dict[str, Text] = {}
    follow_up: Text
    as_second: str = ""
    action: str = "contact_support"
    hold_turns: int = Field(RECENT_TURNS, ge=0, le=RECENT_TURNS)
    release_phrases: list[Text] = []
    release_unless: list[Text] = []
    muted_by: list[Text] = []
    unmute_phrases: list[Text] = []
    unmute_ignores: list[Text] = []

    def is_muted(self, profile: Mapping[str, Any], message: str) -> bool:
        flagged = any(str(profile.get(key)).lower() in ("true", "yes", "y", "1") for key in self.muted_by)
        for phrase in self.unmute_ignores if flagged else ():
            message = squash(message).replace(squash(phrase), "/")
        return flagged and not mentions(message, self.unmute_phrases)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.follow_up.startswith(self.text):
            raise ValueError("follow_up must differ from text, which marks the turn that raised the alert")
        return self


class Alerts(Table):
    rules: RelativePath
    emergency: Guidance
    crisis: Guidance

    @property
    def by_kind(self) -> dict[str, Guidance]:
        return {"crisis": self.crisis, "emergency": self.emergency}
