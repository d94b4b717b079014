"""Which alerts a message raises or keeps up, and their fixed guidance."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from orchestrator.config.alerts import RECENT_TURNS, Alerts, Guidance
from orchestrator.pipeline import phrases
from orchestrator.pipeline.safety.triggers.matcher import Triggers
from orchestrator.pipeline.turn import TurnInput
from orchestrator.reply import Reply
from orchestrator.text import mentions, paragraphs, sentence_spans, squash

AGENT = "safety"

# A stored conversation that resumes after this long is no longer about the same emergency.
_HOLD_SECONDS = 12 * 3600
# A longer message brings a subject of its own.
_COMPLETING_WORDS = 3
# After a verb's stem, these make it a memory, a regret, a wish, a guess, hearsay or a question.
_NOT_A_STATEMENT = re.compile(
    r"던|더라|었|어야|어도|으면|을|는지|는가|겠|[나냐니대답]|다(?:[면고는던더니며]|[치해하했])|\w{0,3}\?"
)


@dataclass(frozen=True, slots=True)
class Alert:
    kind: str
    guidance: Guidance
    # The rule that matched, if one did.
    rule: str = ""
    # Raised by an earlier message, and not by this one.
    held: bool = False

    @property
    def text(self) -> str:
        guidance = self.guidance
        return (
            guidance.follow_up
            if self.held
            else paragraphs(guidance.text, guidance.details.get(self.rule, ""))
        )

    def outlasts(self, later: list[str]) -> bool:
        """It still holds after these later messages of the user's."""
        return len(later) <= self.guidance.hold_turns and not any(map(self._is_released_by, later))

    def _is_released_by(self, message: str) -> bool:
        sentences = (message[start:end] for start, end in sentence_spans(message))
        return any(
            _states(sentence, self.guidance.release_phrases)
            and not mentions(sentence, self.guidance.release_unless)
            for sentence in sentences
        )


class AlertFinder:
    def __init__(self, config: Alerts) -> None:
        """Raises ValueError if the rules cannot be read, or do not fit the guidance."""
        self._guidance = config.by_kind
        self._triggers = Triggers.load(config.rules)
        if unknown := (config.emergency.details | config.crisis.details).keys() - self._triggers.names:
            raise ValueError(f"triggers: there are details for {min(unknown)!r}, but no rule has that name")

    async def find(self, asked: TurnInput) -> list[Alert]:
        """At most one of each kind, the newest first."""
        # Six messages of the greatest length take a second, and other turns must not wait for that.
        return await asyncio.to_thread(self._find, asked)

    def of_kind(self, kind: str, asked: TurnInput, message: str, rule: str = "") -> Alert | None:
        """None for an unknown kind, and for one that the profile mutes."""
        guidance = self._guidance.get(kind)
        if not guidance or guidance.is_muted(asked.profile, message):
            return None
        return Alert(kind, guidance, rule)

    def _find(self, asked: TurnInput) -> list[Alert]:
        found = self._matched(asked, asked.message)
        later = [asked.message]
        for message, reply in asked.exchanges[:RECENT_TURNS] if asked.idle_seconds < _HOLD_SECONDS else ():
            earlier = self._matched(asked, message) or self._shown_in(reply)
            if not found and not earlier and len(later) == 1:
                found = self._told_in_two(asked, message)
            for alert in earlier:
                if all(alert.kind != other.kind for other in found) and alert.outlasts(later):
                    found.append(replace(alert, held=True))
            later.append(message)
        return found

    def _matched(self, asked: TurnInput, message: str) -> list[Alert]:
        triggers = self._triggers.match_each_kind(message)
        return [alert for each in triggers if (alert := self.of_kind(each.kind, asked, message, each.name))]

    def _told_in_two(self, asked: TurnInput, previous: str) -> list[Alert]:
        """An emergency told in two messages: "포도 먹으면 위험해?", then "방금 먹었어"."""
        is_reply = len(asked.message.split()) <= _COMPLETING_WORDS and "?" not in asked.message
        if not (is_reply and ("?" in previous or phrases.is_request(previous))):
            return []
        joined = f"{previous.rstrip('.?! ')} {asked.message}"
        return [alert for alert in self._matched(asked, joined) if alert.rule]

    def _shown_in(self, reply: str) -> list[Alert]:
        """An alert that the persona noticed, or that took two messages, shows only in its reply."""
        return [Alert(kind, each) for kind, each in self._guidance.items() if reply.startswith(each.text)]


def guidance_for(alerts: list[Alert]) -> Reply:
    first, *others = alerts
    text = paragraphs(first.text, *(each.guidance.as_second or each.text for each in others))
    return Reply(answer=text, action=first.guidance.action, reason="emergency", agent=AGENT)


def followed_by(guidance: Reply, more: Reply) -> Reply:
    """The guidance with an answer or quotes below it. A refusal or a failure adds nothing."""
    if more.reason != "answered" and not more.sources:
        return guidance
    answer = paragraphs(guidance.answer, more.answer)
    agent = more.agent if more.reason == "answered" else guidance.agent
    return guidance.model_copy(update={"answer": answer, "sources": more.sources, "agent": agent})


def _states(sentence: str, stems: Iterable[str]) -> bool:
    """It tells one of these as a fact: "다녀왔어", but not "다녀왔어야 했는데" or "다녀왔어?"."""
    rests = (rest for stem in stems for rest in squash(sentence).split(squash(stem))[1:])
    return any(not _NOT_A_STATEMENT.match(rest) for rest in rests)
