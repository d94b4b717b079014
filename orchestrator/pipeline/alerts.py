"""Emergencies and crises: fixed guidance that depends on no model and on no other service."""

import asyncio
from dataclasses import dataclass, replace

from orchestrator.claude.requests import paragraphs
from orchestrator.config.schema import RECENT_TURNS, Guidance
from orchestrator.pipeline import phrases, quoting, specialist
from orchestrator.pipeline.records import read_records
from orchestrator.pipeline.turn import Turn
from orchestrator.reply import Reply
from orchestrator.text import mentions, sentence_spans

AGENT = "safety"

# What is added to the guidance may delay it only this long, for a client that does not stream.
_FIRST_SECONDS = 1.0
_FOLLOW_UP_SECONDS = 12.0
# A stored conversation that resumes after this long is no longer about the same emergency.
_HOLD_SECONDS = 12 * 3600
# A longer message brings a subject of its own.
_COMPLETING_WORDS = 3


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
        return len(later) <= self.guidance.hold_turns and not any(map(self._is_released_by, later))

    def _is_released_by(self, message: str) -> bool:
        sentences = (message[start:end] for start, end in sentence_spans(message))
        return any(
            phrases.states(sentence, self.guidance.release_phrases)
            and not mentions(sentence, self.guidance.release_unless)
            for sentence in sentences
        )


async def find_alerts(turn: Turn) -> list[Alert]:
    """At most one of each kind, the newest first."""
    # Six messages of the greatest length take a second, and other turns must not wait for that.
    return await asyncio.to_thread(_find, turn) if turn.config.triggers else []


def _find(turn: Turn) -> list[Alert]:
    question = turn.question
    found = _matched(turn, question.message)
    later = [question.message]
    for message, reply in question.exchanges[:RECENT_TURNS] if question.idle_seconds < _HOLD_SECONDS else ():
        earlier = _matched(turn, message) or _shown(turn, reply)
        if not found and not earlier and len(later) == 1:
            found = _completed(turn, message)
        for alert in earlier:
            if all(alert.kind != other.kind for other in found) and alert.outlasts(later):
                found.append(replace(alert, held=True))
        later.append(message)
    return found


def alert_of(turn: Turn, kind: str, message: str, rule: str = "") -> Alert | None:
    """None for an unknown kind, and for one that the profile mutes."""
    guidance = turn.config.triggers.by_kind.get(kind) if turn.config.triggers else None
    if not guidance or guidance.is_muted(turn.question.profile, message):
        return None
    return Alert(kind, guidance, rule)


def _matched(turn: Turn, message: str) -> list[Alert]:
    triggers = turn.assistant.triggers.match_each_kind(message) if turn.assistant.triggers else []
    return [alert for each in triggers if (alert := alert_of(turn, each.kind, message, each.name))]


def _completed(turn: Turn, previous: str) -> list[Alert]:
    """An emergency told in two messages: "포도 먹으면 위험해?", then "방금 먹었어"."""
    message = turn.question.message
    is_reply = len(message.split()) <= _COMPLETING_WORDS and "?" not in message
    if not (is_reply and ("?" in previous or phrases.is_request(previous))):
        return []
    return [alert for alert in _matched(turn, f"{previous.rstrip('.?! ')} {message}") if alert.rule]


def _shown(turn: Turn, reply: str) -> list[Alert]:
    """An alert that the persona noticed, or that took two messages, shows only in its reply."""
    kinds = turn.config.triggers.by_kind if turn.config.triggers else {}
    return [Alert(kind, guidance) for kind, guidance in kinds.items() if reply.startswith(guidance.text)]


async def respond(turn: Turn, alerts: list[Alert]) -> Reply:
    alert, *others = alerts
    text = paragraphs(alert.text, *(each.guidance.as_second or each.text for each in others))
    reply = Reply(answer=text, action=alert.guidance.action, reason="emergency", agent=AGENT)
    # A passage that matches a follow-up's words may be advice for a milder case.
    if any(each.kind == "crisis" for each in alerts) or (alert.held and not turn.assistant.claude):
        return reply
    if turn.emit:
        turn.emit(text)
    turn.emit, turn.notice_shown = None, text
    if alert.held:
        turn.shorten(_FOLLOW_UP_SECONDS)
        await read_records(turn)
        more = await specialist.respond(turn)
    else:
        turn.shorten(_FIRST_SECONDS)
        more = await quoting.without_claude(turn, turn.fixed_reply("not_found"))
    if more.reason == "answered" or more.sources:
        reply.answer, reply.sources = paragraphs(text, more.answer), more.sources
    if more.reason == "answered":
        reply.agent = more.agent
    return reply
