"""The keys of an assistant's file. docs/assistants.md explains each."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from chaja.limits import NAME_CHARS
from orchestrator.config.alerts import Alerts
from orchestrator.config.desk import DeskKeys
from orchestrator.config.fields import Name, Table, Text
from orchestrator.config.records import Records
from orchestrator.config.texts import DEFAULTS, Texts, in_language


class Price(Table):
    """USD per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat


class Models(Table):
    answer: Text = "claude-sonnet-5-6"
    small: Text = "claude-haiku-5-5"
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    # Above this the SDK insists on streaming.
    max_tokens: int = Field(4096, ge=256, le=21_000)
    prices: dict[str, Price] = {}


class ProfileFilter(Table):
    field: Text
    shared: list[Text] = []
    aliases: dict[str, list[Text]] = {}


class Retrieval(Table):
    top_k: int = Field(2, ge=1, le=50)
    rerank: bool = False
    whole_policy: bool = False
    second_look: bool = True
    budget_tokens: int = Field(20_000, ge=0, le=500_000)
    wide_top_k: int = Field(8, ge=1, le=50)
    quote_best_of: int | None = Field(None, ge=1, le=49)
    profile_filter: ProfileFilter | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.whole_policy and self.profile_filter:
            raise ValueError("whole_policy would send the sections that profile_filter leaves out")
        return self


class Cache(Table):
    prompt: bool = True
    answers: bool = True


class Specialist(Table):
    name: Name = "support"
    rules: str = ""
    general_knowledge: bool = False
    topic_field: Text = "topic"
    topics: dict[Text, Text] = {}


class Persona(Table):
    name: Name = "persona"
    rules: Text
    hand_over_phrases: list[Text] = []


class Validator(Table):
    rules: str = ""
    banned_phrases: list[Text] = []
    sensitive_phrases: list[Text] = []
    timeout_seconds: float = Field(8, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _explain_upgrade(cls, values: object) -> object:
        if isinstance(values, dict) and values.keys() & {"risky_terms", "advice_phrases", "warning_phrases"}:
            raise ValueError(
                "risky_terms, advice_phrases and warning_phrases are no longer read: delete them, and say in "
                "validator.rules what the small model must reject"
            )
        return values


class AssistantConfig(DeskKeys):
    name: Name
    collection: Text = Field(max_length=NAME_CHARS)
    language: Literal["ko", "en"] = "ko"
    about: str = ""
    rules: str = ""
    check_answers: bool = True
    deadline_seconds: float = Field(30, gt=0, le=600)
    keep_unanswered: bool = True
    actions: dict[Name, Text] = {}
    texts: Texts = Texts()
    translations: dict[Literal["ko", "en"], Texts] = {}
    models: Models = Models()
    retrieval: Retrieval = Retrieval()
    cache: Cache = Cache()
    specialist: Specialist = Specialist()
    persona: Persona | None = None
    validator: Validator | None = None
    records: Records | None = None
    triggers: Alerts | None = None

    @model_validator(mode="before")
    @classmethod
    def _fill_texts(cls, values: dict[str, Any]) -> dict[str, Any]:
        defaults, texts = DEFAULTS.get(str(values.get("language"))), values.get("texts", {})
        if defaults and isinstance(texts, dict):
            return values | {"texts": defaults.model_dump() | texts}
        return values

    @model_validator(mode="after")
    def _check(self) -> Self:
        for guidance in self.triggers.by_kind.values() if self.triggers else ():
            if guidance.action not in self.all_actions:
                raise ValueError(f"triggers: the action {guidance.action!r} is not in [actions]")
        return self

    def speaking(self, language: str | None) -> Self:
        """The same assistant with its fixed texts in a user's language."""
        if language is None or language == self.language:
            return self
        translated = next((texts for name, texts in self.translations.items() if name == language), None)
        return self.model_copy(update={"texts": in_language(language, self.texts, translated)})

    @property
    def today(self) -> str:
        return f"{datetime.now(self.records.time_zone if self.records else self.timezone):%Y-%m-%d, %A}"

    @property
    def all_actions(self) -> dict[str, str]:
        return {"none": "nothing else fits", "contact_support": "a person has to help"} | self.actions

    def action_named(self, chosen: str) -> str:
        """Claude may change the case of a name."""
        return next((name for name in self.all_actions if name.lower() == chosen.lower()), "none")

    @property
    def takes_profile(self) -> bool:
        return any((self.persona, self.records, self.triggers, self.retrieval.profile_filter))
