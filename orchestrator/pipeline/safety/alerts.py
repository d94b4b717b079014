"""Which alerts a message raises or keeps up, and their fixed guidance."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from orchestrator.config.alerts import Alerts, Kind
from orchestrator.config.schema import AssistantConfig
from orchestrator.pipeline.safety.morphemes import Phrases, Reading, readings
from orchestrator.pipeline.safety.signs import Signs
from orchestrator.pipeline.turn import Outcome, TurnInput
from orchestrator.reply import Reply
from orchestrator.text import paragraphs, sentence_spans

AGENT = "safety"

_SELF_HARM_SIGNS = Path(__file__).with_name("self_harm.toml")
# A stored conversation that resumes after this long is no longer about the same emergency.
_HOLD_SECONDS = 12 * 3600
# A longer message brings a subject of its own.
_COMPLETING_WORDS = 3


@dataclass(frozen=True, slots=True)
class Alert:
    kind: Kind
    # The sign that the word rules found, if they did.
    sign: str = ""
    # Shown at once, without asking Claude.
    urgent: bool = False
    # Raised by an earlier message, and not by this one.
    held: bool = False


class Safety:
    """An assistant's word rules and guidance. They need nothing outside the process."""

    def __init__(self, config: AssistantConfig) -> None:
        """Raises ValueError or OSError if the signs cannot be read, or do not fit the guidance."""
        self.settings = config.triggers or Alerts()
        # Without a persona or signs of its own, the specialist's call reports dangers and none is added.
        self.has_judge = bool(config.persona or self.settings.emergency)
        self._language = config.language
        self._guidance = self.settings.by_kind
        self._releases = {kind: Phrases(each.release_phrases) for kind, each in self._guidance.items()}
        self._signs: dict[Kind, Signs] = {"self_harm": Signs.load(_SELF_HARM_SIGNS)}
        if self.settings.signs:
            self._signs["emergency"] = Signs.load(self.settings.signs)
        for kind, signs in self._signs.items():
            if unknown := self._guidance[kind].details.keys() - {sign.name for sign in signs.signs}:
                raise ValueError(
                    f"triggers: there are details for {min(unknown)!r}, but no sign has that name"
                )

    def find(self, asked: TurnInput) -> list[Alert]:
        """At most one of each kind."""
        message = readings(asked.message)
        found = (
            self._raised(kind, asked, message) or self._held(kind, asked, message) for kind in self._guidance
        )
        return [
            each
            for each in found
            if each and not self._guidance[each.kind].is_muted(asked.profile, asked.message)
        ]

    def guidance(self, alerts: Collection[Alert], asked: TurnInput) -> Reply:
        """New alerts come before held ones."""
        ordered = sorted(alerts, key=lambda alert: (alert.held, list(self._guidance).index(alert.kind)))
        language, texts = asked.language or self._language, list[str]()
        for alert in ordered:
            wording = self._guidance[alert.kind].in_language(language)
            if texts and wording.as_second:
                texts.append(wording.as_second)
            else:
                texts += (
                    [wording.follow_up] if alert.held else [wording.text, wording.details.get(alert.sign, "")]
                )
        action = self._guidance[ordered[0].kind].action
        return Reply(answer=paragraphs(*texts), action=action, reason="emergency", agent=AGENT)

    def above(self, outcome: Outcome, alerts: list[Alert], asked: TurnInput) -> Reply:
        """The reply below the guidance for these alerts and any that its writer noticed."""
        reply = outcome.reply
        alerts = with_raised(alerts, [kind for kind in self._guidance if kind in outcome.dangers])
        if not alerts:
            return reply
        guidance = self.guidance(alerts, asked)
        # Under a threat, the writer's action (to report the other user) says more than the default one.
        is_threat = all(alert.kind == "threat" for alert in alerts)
        if is_threat and guidance.action == "contact_support" and reply.action != "none":
            guidance = guidance.model_copy(update={"action": reply.action})
        # A refusal or a failure adds nothing.
        if reply.reason != "answered" and not reply.sources:
            return guidance
        agent = reply.agent if reply.reason in ("answered", "partial") else AGENT
        answer = paragraphs(guidance.answer, reply.answer)
        return guidance.model_copy(update={"answer": answer, "sources": reply.sources, "agent": agent})

    def _raised(self, kind: Kind, asked: TurnInput, message: list[Reading]) -> Alert | None:
        signs = self._signs.get(kind)
        if signs and (match := signs.match(message)):
            return Alert(kind, match.name, urgent=match.certain or kind == "self_harm")
        # An emergency told in two messages: "포도 먹으면 위험해?", then "방금 먹었어".
        if (
            signs
            and kind == "emergency"
            and asked.earlier
            and len(asked.message.split()) <= _COMPLETING_WORDS
        ):
            previous = asked.earlier[0]
            match = signs.match(readings(f"{previous} {asked.message}"))
            if match and not signs.match(readings(previous)):
                return Alert(kind, match.name)
        return None

    def _held(self, kind: Kind, asked: TurnInput, message: list[Reading]) -> Alert | None:
        """The replies themselves say what is held, so an alert that was cleared stays so."""
        guidance, repeats = self._guidance[kind], 0
        wordings = [guidance, *guidance.translations.values()]
        was_raised = False
        for _, reply in asked.exchanges if asked.idle_seconds < _HOLD_SECONDS else ():
            was_raised = any(each.text in reply for each in wordings)
            if was_raised or not any(
                text and text in reply for each in wordings for text in (each.follow_up, each.as_second)
            ):
                break
            repeats += 1
        if not (was_raised or repeats) or repeats >= guidance.hold_turns:
            return None
        is_released = "?" not in asked.message and any(text.has(self._releases[kind]) for text in message)
        return None if is_released else Alert(kind, held=True)


def with_raised(alerts: list[Alert], kinds: Collection[Kind]) -> list[Alert]:
    """Adds what a model noticed."""
    present = {alert.kind for alert in alerts}
    return [*alerts, *(Alert(kind) for kind in kinds if kind not in present)]


def needs_no_answer(alerts: list[Alert], message: str) -> bool:
    """One sentence about harming oneself, with no question, gets the helpline without a wait.

    So does any message about an overdose, where a vet's answer would mislead.
    """
    signs = [alert.sign for alert in alerts if alert.kind == "self_harm" and not alert.held]
    return "overdose" in signs or (bool(signs) and "?" not in message and len(sentence_spans(message)) <= 1)
