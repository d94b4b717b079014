"""The keys of an assistant's file that act between turns. docs/desk.md explains each."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

from typing import Self
from zoneinfo import ZoneInfo

from pydantic import Field, HttpUrl, model_validator

from orchestrator.config.fields import Table, Text


class Webhook(Table):
    url: HttpUrl | None = None
    # For an address that is itself a secret.
    url_variable: Text | None = None
    secret_variable: Text

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.url) == bool(self.url_variable):
            raise ValueError("give either url or url_variable")
        return self


class Spending(Table):
    daily_usd: float | None = Field(None, ge=0)
    user_messages: int | None = Field(None, ge=1)
    user_window_seconds: float = Field(60, gt=0, le=86_400)


class DeskKeys(Table):
    # Where the assistant's days begin and end.
    timezone: ZoneInfo = ZoneInfo("Asia/Seoul")
    retention_days: float | None = Field(None, gt=0)
    public_contacts: list[Text] = []
    spending: Spending = Spending()
    webhook: Webhook | None = None
