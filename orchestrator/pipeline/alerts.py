"""Emergencies and crises: fixed guidance that depends on no model and on no other service."""

import asyncio
from dataclasses import dataclass, replace

from orchestrator.claude.requests import paragraphs
from orchestrator.config.schema import RECENT_TURNS, Guidance
from orchestrator.pipeline import phrases, quoting, specialist
from orchestrator.pipeline.records import read_records
from orchestrator.pipeline.turn import Turn
from orchestrator.reply import Reply
from orchestrator.text import mentions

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

    def outlasts(self, later: list[str]) -> bool:
        released = any(mentions(message, self.guidance.release_phrases) for message in later)
        return len(later) <= self.guidance.hold_turns and not released


async def find_alert(turn: Turn) -> Alert | None:
    # Six messages of the greatest length take a second, and other turns must not wait for that.
    return await asyncio.to_thread(_find, turn) if turn.config.triggers else None


def _find(turn: Turn) -> Alert | None:
    question = turn.question
    if alert := _matched(turn, question.message):
        return alert
    if question.idle_seconds >= _HOLD_SECONDS:
        return None
    later = [question.message]
    for message, reply in question.exchanges[:RECENT_TURNS]:
        alert = _matched(turn, message) or _shown(turn, reply)
        if alert and alert.outlasts(later):
            return replace(alert, held=True)
        if not alert and len(later) == 1 and (alert := _completed(turn, message)):
            return alert
        later.append(message)
    return None


def alert_of(turn: Turn, kind: str, message: str, rule: str = "") -> Alert | None:
    """None for an unknown kind, and for one that the profile mutes."""
    guidance = turn.config.triggers.by_kind.get(kind) if turn.config.triggers else None
    if not guidance or guidance.is_muted(turn.question.profile, message):
        return None
    return Alert(kind, guidance, rule)


def _matched(turn: Turn, message: str) -> Alert | None:
    trigger = turn.assistant.triggers.match(message) if turn.assistant.triggers else None
    return alert_of(turn, trigger.kind, message, trigger.name) if trigger else None


def _completed(turn: Turn, previous: str) -> Alert | None:
    """An emergency told in two messages: "포도 먹으면 위험해?", then "방금 먹었어"."""
    message = turn.question.message
    is_reply = len(message.split()) <= _COMPLETING_WORDS and "?" not in message
    if not (is_reply and ("?" in previous or phrases.is_request(previous))):
        return None
    alert = _matched(turn, f"{previous.rstrip('.?! ')} {message}")
    return alert if alert and alert.rule else None


def _shown(turn: Turn, reply: str) -> Alert | None:
    """An alert that the persona noticed, or that took two messages, shows only in its reply."""
    kinds = turn.config.triggers.by_kind if turn.config.triggers else {}
    shown = (Alert(kind, guidance) for kind, guidance in kinds.items() if reply.startswith(guidance.text))
    return next(shown, None)


async def respond(turn: Turn, alert: Alert) -> Reply:
    guidance = alert.guidance
    text = (
        guidance.follow_up if alert.held else paragraphs(guidance.text, guidance.details.get(alert.rule, ""))
    )
    reply = Reply(answer=text, action=guidance.action, reason="emergency", agent=AGENT)
    if alert.kind == "crisis":
        return reply
    if turn.emit:
        turn.emit(text)
    turn.emit, turn.notice_shown = None, text
    if alert.held and turn.assistant.claude:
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
