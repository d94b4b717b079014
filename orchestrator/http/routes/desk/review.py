"""Thumbs, past conversations and the figures of each day."""

from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Annotated

from aiohttp import web
from pydantic import BaseModel, Field

from orchestrator.conversations.masking import mask
from orchestrator.conversations.turns import Thumb
from orchestrator.desk import export, review
from orchestrator.desk.ledger import end_of, start_of
from orchestrator.errors import ApiError
from orchestrator.http.bodies import Body
from orchestrator.http.routing import Content, Routes
from orchestrator.http.state import desk_for
from orchestrator.pipeline.assistant import Assistant
from orchestrator.reply import Reason

routes = Routes("review")

_USUAL_DAYS = 30
_MOST_DAYS = 366

Date = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 1, 1))] | None
ReplyId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}(-(0|[1-9][0-9]{0,5}))?$")]
PageToken = Annotated[str, Field(pattern=r"^([0-9]{1,12}\.[0-9]{1,20}_[0-9a-f]{32})?$")]


class FeedbackBody(Body):
    thumb: Thumb | None


class ConversationList(BaseModel):
    conversations: list[review.ConversationLine]
    next_page_token: str


class Days(BaseModel):
    timezone: str
    days: list[review.Day]


@routes.put("/v1/assistants/{name}/replies/{reply_id}/feedback")
async def give_feedback(
    request: web.Request, assistant: Assistant, reply_id: ReplyId, body: FeedbackBody
) -> None:
    """Give a reply a thumb up or down, or take it back with null."""
    await desk_for(request).store.write(review.set_thumb, assistant.config.name, reply_id, body.thumb)


@routes.get("/v1/assistants/{name}/conversations")
async def list_conversations(
    request: web.Request,
    assistant: Assistant,
    since: Date = None,
    until: Date = None,
    reason: Reason | None = None,
    feedback: Thumb | None = None,
    limit: Annotated[int, Field(ge=1, le=200)] = 50,
    page_token: PageToken = "",
) -> ConversationList:
    """List the conversations that have a turn that fits, the latest first."""
    moment, _, uid = page_token.partition("_")
    wanted, after = _filter(assistant, since, until, reason, feedback), (float(moment), uid) if uid else None
    lines, end = await desk_for(request).store.read(review.list_conversations, wanted, after, limit)
    # Format 1 kept personal data in clear.
    public = assistant.config.public_contacts
    lines = [replace(line, first_message=mask(line.first_message, public)) for line in lines]
    return ConversationList(conversations=lines, next_page_token=f"{end[0]!r}_{end[1]}" if end else "")


@routes.get("/v1/assistants/{name}/export")
async def export_turns(
    request: web.Request,
    assistant: Assistant,
    since: Date = None,
    until: Date = None,
    reason: Reason | None = None,
    feedback: Thumb | None = None,
) -> Annotated[web.StreamResponse, Content("text/csv")]:
    """Export the turns that fit as CSV."""
    wanted = _filter(assistant, since, until, reason, feedback)
    pieces = export.as_csv(desk_for(request).store, wanted, assistant.config)
    heading = await anext(pieces)
    response = web.StreamResponse(
        headers={
            "Content-Type": "text/csv; charset=utf-8",
            "Content-Disposition": 'attachment; filename="turns.csv"',
        }
    )
    try:
        with suppress(ConnectionError):
            await response.prepare(request)
            await response.write(heading)
            async for piece in pieces:
                await response.write(piece)
    except Exception:
        # The status has been sent, so only a broken connection tells the client that the file is not whole.
        if request.transport:
            request.transport.abort()
        raise
    return response


@routes.get("/v1/assistants/{name}/daily")
async def get_daily_figures(
    request: web.Request, assistant: Assistant, since: Date = None, until: Date = None
) -> Days:
    """The share answered, the hand-overs and the cost of each day."""
    config, desk = assistant.config, desk_for(request)
    until = until or datetime.now(config.timezone).date()
    since = since or until - timedelta(days=_USUAL_DAYS - 1)
    if not 0 <= (until - since).days < _MOST_DAYS:
        raise ApiError(400, f"since and until must span 1 to {_MOST_DAYS} days")
    await desk.ledger.settle()
    days = await desk.store.read(review.daily, config.name, since, until, config.timezone)
    return Days(timezone=config.timezone.key, days=days)


def _filter(
    assistant: Assistant, since: date | None, until: date | None, reason: str | None, thumb: Thumb | None
) -> review.TurnFilter:
    if since and until and since > until:
        raise ApiError(400, "since must not be after until")
    config = assistant.config
    start = start_of(since, config.timezone) if since else None
    end = end_of(until, config.timezone) if until else None
    return review.TurnFilter(config.name, start, end, reason, thumb)
