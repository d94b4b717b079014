"""The `[triggers]` table of an assistant's file, and the guidance that every assistant has without one."""

# ruff: noqa: RUF012 (pydantic copies a mutable default for each instance)

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from orchestrator.config.fields import RelativePath, Table, Text
from orchestrator.text import mentions, squash

# The prompt's history always holds this many turns, so that an alert can be held over them.
RECENT_TURNS = 5

Kind = Literal["self_harm", "threat", "emergency"]

_UPGRADE = (
    "rules is no longer read: its rule language was replaced by a short list of signs. Copy emergencies.toml "
    'from the pet example, set signs = "emergencies.toml", and delete rules and any release_unless. '
    "docs/safety.md has the steps"
)


class Wording(Table):
    text: Text
    details: dict[str, Text] = {}
    follow_up: Text
    as_second: str = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.text in self.follow_up:
            raise ValueError("follow_up must differ from text, which marks the turn that raised the alert")
        return self


class Guidance(Wording):
    translations: dict[Literal["ko", "en"], Wording] = {}
    action: str = "contact_support"
    hold_turns: int = Field(RECENT_TURNS, ge=0, le=RECENT_TURNS)
    release_phrases: list[Text] = []
    muted_by: list[Text] = []
    unmute_phrases: list[Text] = []
    unmute_ignores: list[Text] = []

    def in_language(self, language: str) -> Wording:
        return next((each for name, each in self.translations.items() if name == language), self)

    def is_muted(self, profile: Mapping[str, Any], message: str) -> bool:
        flagged = any(str(profile.get(key)).lower() in ("true", "yes", "y", "1") for key in self.muted_by)
        for phrase in self.unmute_ignores if flagged else ():
            message = squash(message).replace(squash(phrase), "/")
        return flagged and not mentions(message, self.unmute_phrases)


_SELF_HARM = Guidance(
    text="많이 힘드셨겠어요. 그 마음을 말해 주셔서 고마워요. "
    "저는 AI라서, 지금은 사람과 이야기하셨으면 해요.\n"
    "자살예방상담전화 109는 24시간 받아요. 당장 위험하다고 느껴지면 112나 119에 전화하고, "
    "가까운 사람에게 곁에 있어 달라고 말해 주세요.",
    details=dict.fromkeys(
        ("injury", "overdose"), "이미 다쳤거나 무언가를 먹었다면 바로 119에 전화해 주세요."
    ),
    follow_up="혼자 견디지 않으셔도 돼요. 자살예방상담전화 109에 지금 전화해 보시겠어요? "
    "당장 위험하면 112나 119에 연락해 주세요.",
    hold_turns=3,
    translations={
        "en": Wording(
            text="That sounds very hard, and I am glad you told me. "
            "I am an AI, so please talk to a person now.\n"
            "In Korea, the suicide prevention line 109 answers day and night. If you are in danger, are "
            "hurt or have taken something, call 119 or your local emergency number, "
            "and ask someone to stay with you.",
            follow_up="You do not have to bear this alone. Will you call 109 now? "
            "In danger, call 112 or 119.",
        )
    },
)
_THREAT = Guidance(
    text="안전이 먼저예요. 위협을 받고 있거나 누군가 위험하다면 "
    "안전한 곳으로 피하고 바로 112에 신고해 주세요. "
    "통화가 어려우면 112에 문자로도 신고할 수 있어요.",
    follow_up="아직 위험하다면 바로 112에 신고해 주세요.",
    hold_turns=0,
    translations={
        "en": Wording(
            text="Safety comes first. If you are being threatened or someone is in danger, get to a safe "
            "place and call the police: 112 in Korea, which also takes text messages.",
            follow_up="If you are still in danger, call 112 now.",
        )
    },
)


class Alerts(Table):
    signs: RelativePath | None = None
    emergency_means: str = ""
    judge_seconds: float = Field(3, gt=0)
    emergency: Guidance | None = None
    crisis: Guidance = _SELF_HARM
    threat: Guidance = _THREAT

    @property
    def by_kind(self) -> dict[Kind, Guidance]:
        """In the order in which their texts are shown."""
        personal: dict[Kind, Guidance] = {"self_harm": self.crisis, "threat": self.threat}
        return personal | {"emergency": self.emergency} if self.emergency else personal

    def mutes(self, profile: Mapping[str, Any], message: str) -> bool:
        return bool(self.emergency and self.emergency.is_muted(profile, message))

    @model_validator(mode="before")
    @classmethod
    def _fill(cls, values: object) -> object:
        if not isinstance(values, dict):
            return values
        if "rules" in values:
            raise ValueError(_UPGRADE)
        # A table without a text of its own changes only the keys that it names.
        for name, built_in in (("crisis", _SELF_HARM), ("threat", _THREAT)):
            if isinstance(table := values.get(name), dict) and "text" not in table:
                values = values | {name: built_in.model_dump() | table}
        return values

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.signs) != bool(self.emergency):
            raise ValueError("signs and [triggers.emergency] go together")
        return self
