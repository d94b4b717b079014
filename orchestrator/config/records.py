"""The `[records]` table of an assistant's file."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

from typing import Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from orchestrator.config.fields import RelativePath, Table, Text


class Records(Table):
    sqlite: RelativePath | None = None
    url_variable: Text | None = None
    query: Text
    when: list[Text] = Field(min_length=1)
    kind_column: Text = "kind"
    kinds: dict[Text, list[Text]] = {}
    days: int = Field(30, ge=1, le=36_500)
    limit: int = Field(20, ge=1, le=200)
    time_zone: ZoneInfo = ZoneInfo("Asia/Seoul")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.sqlite) == bool(self.url_variable):
            raise ValueError("set exactly one of sqlite and url_variable")
        return self
