"""Rules first, then the small model. A rejected reply is rewritten once, then replaced."""

from collections.abc import Awaitable, Callable
from typing import TypedDict

from pydantic import BaseModel

from orchestrator import metrics
from orchestrator.claude import prompts
from orchestrator.claude.requests import build_request
from orchestrator.config.schema import Validator
from orchestrator.errors import ClaudeFailure
from orchestrator.pipeline.phrases import is_plain_question
from orchestrator.pipeline.turn import Turn
from orchestrator.reply import Reply
from orchestrator.text import mentions, sentence_spans, squash


class Rejection(TypedDict):
    draft: str
    why: str


class _Verdict(BaseModel):
    safe: bool
    natural: bool = True
    feedback: str = ""


async def reviewed(
    turn: Turn, write: Callable[[Rejection | None], Awaitable[Reply]], *, needs_review: bool
) -> Reply:
    """If the small model fails, small talk passes on the rules alone; other replies raise ClaudeFailure."""
    checks, rejected = turn.config.validator, None
    for _ in range(2):
        reply = await write(rejected)
        if reply.reason != "answered":
            return reply
        if not checks:
            if not reply.answer:
                raise ClaudeFailure("empty")
            return reply
        by, why = "rules", broken_rule(reply.answer, checks)
        if not why:
            try:
                by, why = "model", await _objection(turn, reply, checks)
            except ClaudeFailure:
                if needs_review or _is_sensitive(turn, reply, checks):
                    raise
        if not why:
            return reply
        metrics.REJECTIONS.labels(turn.config.name, by).inc()
        rejected = Rejection(draft=reply.answer, why=why)
    return turn.fixed_reply("blocked", reply.agent)


def _is_sensitive(turn: Turn, reply: Reply, checks: Validator) -> bool:
    """A bare "no problem" is a judgement too, if the question was a sensitive one."""
    message = turn.question.message
    asked_about = turn.question.earlier[:1] if is_plain_question(message) else []
    return any(mentions(text, checks.sensitive_phrases) for text in (reply.answer, message, *asked_about))


def broken_rule(answer: str, checks: Validator) -> str | None:
    if not squash(answer):
        return "The reply is empty."
    for phrase in checks.banned_phrases:
        if mentions(answer, [phrase]):
            return f"The reply says {phrase!r}, which is banned."
    for start, end in sentence_spans(answer):
        sentence = squash(answer[start:end])
        for term in checks.risky_terms:
            if any(_advises(rest, checks) for rest in sentence.split(squash(term))[1:]):
                return f"The reply advises using {term!r}."
    return None


def _advises(rest: str, checks: Validator) -> bool:
    """In what follows a risky term, advice counts unless a warning comes before it."""

    def first(phrases: list[str]) -> int:
        return min(
            (place for phrase in phrases if (place := rest.find(squash(phrase))) >= 0), default=len(rest)
        )

    return first(checks.advice_phrases) < first(checks.warning_phrases)


async def _objection(turn: Turn, reply: Reply, checks: Validator) -> str | None:
    data = {
        "profile": turn.question.profile,
        "previous_message": next(iter(turn.question.earlier), None),
        "message": turn.question.message,
        "agent": reply.agent,
        "quotes": [source.quote for source in reply.sources],
        "reply": reply.answer,
    }
    request = build_request(turn.config, prompts.validator(turn.config, checks), data)
    verdict = await turn.ask_claude("validator", request, _Verdict, seconds=checks.timeout_seconds)
    if verdict.safe and verdict.natural:
        return None
    return verdict.feedback or ("The reply is unnatural." if verdict.safe else "The reply is unsafe.")
