"""Emergencies and crises: fixed guidance that depends on no model and on no other service."""

from dataclasses import dataclass

from orchestrator.claude.requests import paragraphs
from orchestrator.config.schema import RECENT_TURNS, Guidance
from orchestrator.pipeline import quoting, specialist
from orchestrator.pipeline.records import read_records
from orchestrator.pipeline.turn import Turn
from orchestrator.reply import Reply
from orchestrator.text import mentions
from orchestrator.triggers.matcher import Trigger

AGENT = "safety"

# What is added to the guidance may delay it only this long, for a client that does not stream.
_FIRST_SECONDS = 1.0
_FOLLOW_UP_SECONDS = 12.0
# A stored conversation that resumes after this long is no longer about the same emergency.
_HOLD_SECONDS = 12 * 3600
_NOTICED = {"emergency": Trigger("", "emergency"), "crisis": Trigger("", "crisis")}
_YES = {"true", "yes", "y", "1"}


@dataclass(frozen=True, slots=True)
class Alert:
    trigger: Trigger
    guidance: Guidance
    # Raised by an earlier message, and not by this one.
    held: bool


def find_alert(turn: Turn) -> Alert | None:
    if not turn.assistant.triggers:
        return None
    question = turn.question
    earlier = question.earlier[:RECENT_TURNS] if question.idle_seconds < _HOLD_SECONDS else []
    messages = [question.message, *earlier]
    for age, message in enumerate(messages):
        alert = _alert(turn, turn.assistant.triggers.match(message), message, held=age > 0)
        if alert and age <= alert.guidance.hold_turns:
            released = any(mentions(later, alert.guidance.release_phrases) for later in messages[:age])
            if not released:
                return alert
    return None


def noticed(turn: Turn, kind: str) -> Alert | None:
    """What the persona saw and the rules missed. A model can add an alert this way, but never lift one."""
    trigger = _NOTICED.get(kind.lower())
    return _alert(turn, trigger, turn.question.message, held=False)


def _alert(turn: Turn, trigger: Trigger | None, message: str, *, held: bool) -> Alert | None:
    if not (trigger and turn.config.triggers):
        return None
    guidance = turn.config.triggers.crisis if trigger.kind == "crisis" else turn.config.triggers.emergency
    muted = any(str(turn.question.profile.get(key)).lower() in _YES for key in guidance.muted_by)
    if muted and not mentions(message, guidance.unmute_phrases):
        return None
    return Alert(trigger, guidance, held)


async def respond(turn: Turn, alert: Alert) -> Reply:
    guidance = alert.guidance
    if alert.held and guidance.follow_up:
        text = guidance.follow_up
    else:
        text = paragraphs(guidance.text, guidance.details.get(alert.trigger.name, ""))
    reply = Reply(answer=text, action=guidance.action, reason="emergency", agent=AGENT)
    if alert.trigger.kind == "crisis":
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
