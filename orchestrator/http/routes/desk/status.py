"""How an assistant's budget and webhook stand."""

from datetime import datetime

from aiohttp import web
from pydantic import BaseModel

from orchestrator.desk import review
from orchestrator.desk.webhook import outbox
from orchestrator.http.routing import Routes
from orchestrator.http.state import desk_for
from orchestrator.pipeline.assistant import Assistant

routes = Routes("review")


class Status(BaseModel):
    daily_usd: float | None
    spent_today_usd: float
    budget_is_spent: bool
    user_messages: int | None
    user_window_seconds: float
    retention_days: float | None
    # None without a webhook.
    webhook: outbox.Backlog | None


@routes.get("/v1/assistants/{name}/status")
async def get_status(request: web.Request, assistant: Assistant) -> Status:
    """Today's spending, the limits, and what waits for the webhook."""
    config, desk = assistant.config, desk_for(request)
    today = datetime.now(config.timezone).date()
    await desk.ledger.settle()
    (day,) = await desk.store.read(review.daily, config.name, today, today, config.timezone)
    return Status(
        **config.spending.model_dump(),
        spent_today_usd=day.cost_usd,
        budget_is_spent=desk.ledger.is_spent(config),
        retention_days=config.retention_days,
        webhook=await desk.store.read(outbox.backlog, config.name) if config.webhook else None,
    )
