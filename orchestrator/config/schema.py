"""The keys of an assistant's file. docs/assistants.md explains each."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from chaja.limits import NAME_CHARS
from orchestrator.claude.models import Price
from orchestrator.config.texts import DEFAULTS, Texts
from orchestrator.text import mentions, squash

# The prompt's history always holds this many turns, so that a trigger can be held over them.
RECENT_TURNS = 5


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "", path).absolute()


def _not_blank(text: str) -> str:
    if not squash(text):
        raise ValueError("must not be blank")
    return text


Name = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
Text = Annotated[str, AfterValidator(_not_blank)]
RelativePath = Annotated[Path, AfterValidator(_beside_the_file)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)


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
    risky_terms: list[Text] = []
    advice_phrases: list[Text] = []
    warning_phrases: list[Text] = []
    sensitive_phrases: list[Text] = []
    timeout_seconds: float = Field(8, gt=0)


class Records(Table):
    sqlite: RelativePath | None = None
    url_variable: Text | None = None
    query: Text
    when: list[Text] = Field(min_length=1)
    days: int = Field(30, ge=1, le=36_500)
    limit: int = Field(20, ge=1, le=200)
    time_zone: ZoneInfo = ZoneInfo("Asia/Seoul")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.sqlite) == bool(self.url_variable):
            raise ValueError("set exactly one of sqlite and url_variable")
        return self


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


class AssistantConfig(Table):
    name: Name
    collection: Text = Field(max_length=NAME_CHARS)
    language: Literal["ko", "en"] = "ko"
    rules: str = ""
    deadline_seconds: float = Field(30, gt=0, le=600)
    keep_unanswered: bool = True
    actions: dict[Name, Text] = {}
    texts: Texts = Texts()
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

    @property
    def all_actions(self) -> dict[str, str]:
        return {"none": "nothing else fits", "contact_support": "a person has to help"} | self.actions

    @property
    def takes_profile(self) -> bool:
        return any((self.persona, self.records, self.triggers, self.retrieval.profile_filter))
