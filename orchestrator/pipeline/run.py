"""The steps of a turn, in order."""

from orchestrator import metrics
from orchestrator.claude.requests import Request
from orchestrator.pipeline import alerts, evidence, persona, specialist
from orchestrator.pipeline.assistant import Assistant
from orchestrator.pipeline.records import read_records
from orchestrator.pipeline.turn import Turn, TurnInput
from orchestrator.reply import Reply


async def run(turn: Turn) -> Reply:
    """Always returns a reply: a failure of Claude, retrieval or the records becomes its `reason`."""
    if turn.emit:
        turn.emit("")
    with turn.timed("total"):
        if raised := await alerts.find_alerts(turn):
            reply = await alerts.respond(turn, raised)
        else:
            reply = await turn.assistant.answers.get(turn, _converse)
    metrics.REPLIES.labels(turn.config.name, reply.agent, reply.reason).inc()
    return reply.model_copy(update={"usage": turn.usage, "timings_ms": turn.timings_ms})


async def _converse(turn: Turn) -> Reply:
    await read_records(turn)
    return await (persona.respond(turn) if turn.config.persona else specialist.respond(turn))


async def preview(assistant: Assistant, asked: TurnInput) -> tuple[list[str], Request]:
    """The ids of the sections, and the specialist's first request."""
    turn = Turn(assistant, asked)
    found = await evidence.first_look(turn)
    return [section.id for section in found.sections], specialist.request_for(turn, found)
