"""The story of a turn. Steps return what they found, and only this file decides what comes next."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from orchestrator import metrics
from orchestrator.claude.requests import Request
from orchestrator.errors import ClaudeFailure
from orchestrator.pipeline.agents import hand_over, keyless, persona, specialist
from orchestrator.pipeline.agents.briefing import Briefing
from orchestrator.pipeline.assistant import Assistant
from orchestrator.pipeline.claude_calls import ClaudeCalls
from orchestrator.pipeline.evidence import quoting, sections
from orchestrator.pipeline.evidence.retriever import Retriever
from orchestrator.pipeline.safety import alerts, judge
from orchestrator.pipeline.trace import Deadline, Trace
from orchestrator.pipeline.turn import Emit, Outcome, TurnInput, fixed_reply
from orchestrator.reply import Reply

# The answer below an alert's guidance may delay it only this long, for a client that does not stream.
_ANSWER_SECONDS = 12.0
_QUOTING_SECONDS = 1.0

# Gets an alert's guidance before the answer below it is written.
OnGuidance = Callable[[Reply], None] | None


async def run(
    assistant: Assistant, asked: TurnInput, emit: Emit = None, on_guidance: OnGuidance = None
) -> Reply:
    """Always returns a reply: a failure of Claude, retrieval or the records becomes its `reason`."""
    turn = replace(_start(assistant, asked), on_guidance=on_guidance)
    if emit:
        emit("")  # Opens the client's stream.
    with turn.trace.timed("total"):
        reply = await _screen(turn, emit)
    metrics.REPLIES.labels(assistant.config.name, reply.agent, reply.reason).inc()
    return turn.trace.added_to(reply, with_read_key=asked.with_read_key)


async def guidance_only(assistant: Assistant, asked: TurnInput) -> Reply | None:
    """For a turn that cannot be run: what the word rules alone would show, if anything."""
    raised = assistant.safety.find(asked)
    return assistant.safety.guidance(raised, asked) if raised else None


async def _screen(turn: "_Turn", emit: Emit) -> Reply:
    """The word rules, then the judge. It works beside the usual answer, which an alert cancels."""
    safety, claude = turn.assistant.safety, turn.claude()
    raised = safety.find(turn.asked)
    if not (claude and safety.has_judge) or any(alert.urgent for alert in raised):
        return await (_guide(turn, raised, emit) if raised else _answer(turn, emit))
    answering = asyncio.create_task(_answer(turn, None if raised else emit))
    try:
        if not (raised := await judge.review(raised, turn.asked, safety.settings, claude)):
            return await answering
    finally:
        answering.cancel()
    return await _guide(turn, raised, emit)


async def _answer(turn: "_Turn", emit: Emit) -> Reply:
    assistant, asked = turn.assistant, turn.asked
    cached = partial(assistant.answers.get, asked, turn.retriever(), lambda: _converse(turn, emit))
    outcome = await hand_over.if_asked(assistant.config, asked.message, cached)
    return assistant.safety.above(outcome, [], asked)


async def _converse(turn: "_Turn", emit: Emit) -> Outcome:
    """The persona speaks first, if there is one. The specialist answers from the documents."""
    config, claude, retriever = turn.assistant.config, turn.claude(), turn.retriever()
    if not claude:
        return await keyless.respond(config, turn.asked, retriever)
    briefing, topic = await turn.briefing(), None
    if config.persona:
        try:
            said = await persona.respond(config.persona, briefing, claude)
        except ClaudeFailure:
            return Outcome(await quoting.after_failure(retriever, agent=config.persona.name))
        if isinstance(said, Reply):
            return Outcome(said)
        topic, retriever = said.topic, replace(retriever, query=said.question)
    return await specialist.respond(briefing, claude, retriever, topic=topic, emit=emit)


async def _guide(turn: "_Turn", raised: list[alerts.Alert], emit: Emit) -> Reply:
    """The fixed guidance at once, and the specialist's answer below it."""
    config, safety, asked = turn.assistant.config, turn.assistant.safety, turn.asked
    guidance = safety.guidance(raised, asked)
    if alerts.needs_no_answer(raised, asked.message):
        return guidance
    if turn.on_guidance:
        turn.on_guidance(guidance)
    if emit:
        emit(guidance.answer)
    turn = replace(
        turn, deadline=turn.deadline.within(_ANSWER_SECONDS if turn.claude() else _QUOTING_SECONDS)
    )

    async def answer() -> Outcome:
        if claude := turn.claude():
            return await specialist.respond(await turn.briefing(guidance.answer), claude, turn.retriever())
        return await quoting.without_claude(turn.retriever(), fixed_reply(config, "not_found"))

    return safety.above(await hand_over.if_asked(config, asked.message, answer), raised, asked)


async def preview(assistant: Assistant, asked: TurnInput) -> tuple[list[str], Request]:
    """The ids of the sections, and the specialist's first request. Claude is not called."""
    evidence = await sections.first_look(_start(assistant, asked).retriever())
    request = specialist.request_for(assistant.config, Briefing(asked), evidence)
    return [section.id for section in evidence.sections], request


@dataclass(frozen=True, slots=True)
class _Turn:
    """Binds the assistant's services to one message and its deadline. No step sees the whole of it."""

    assistant: Assistant
    asked: TurnInput
    deadline: Deadline
    trace: Trace
    on_guidance: OnGuidance = None

    def claude(self) -> ClaudeCalls | None:
        config, client, slots = self.assistant.config, self.assistant.claude, self.assistant.claude_slots
        if not client or self.asked.without_claude:
            return None
        return ClaudeCalls(config, client, slots, self.deadline, self.trace, self.asked.with_read_key)

    def retriever(self) -> Retriever:
        config, collection = self.assistant.config, self.assistant.collection
        return Retriever(config, collection, self.asked, self.deadline, self.trace)

    async def briefing(self, notice_shown: str = "") -> Briefing:
        reader = self.assistant.records
        records = await reader.read_for(self.asked, self.deadline, self.trace) if reader else None
        return Briefing(self.asked, records, notice_shown)


def _start(assistant: Assistant, asked: TurnInput) -> _Turn:
    config = assistant.config.speaking(asked.language)
    assistant = replace(assistant, config=config)
    return _Turn(assistant, asked, Deadline().within(config.deadline_seconds), Trace(config.name))
