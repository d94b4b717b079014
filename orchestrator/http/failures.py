"""From any exception to a status and an error body."""

import logging

import sqlalchemy as sa
from aiohttp import web
from pydantic import BaseModel

import chaja
from orchestrator.errors import ApiError, RateLimited
from service_kit.database import is_disk_full
from service_kit.sql.sqlite_files import is_damage

log = logging.getLogger(__name__)

_CODES = {
    400: "invalid_request",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "request_timeout",
    409: "conflict",
    413: "too_large",
    415: "unsupported_media_type",
    429: "overloaded",
    500: "internal",
    502: "bad_gateway",
    503: "unavailable",
    504: "timeout",
    507: "disk_full",
}


class Failure(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: Failure


def describe(error: Exception) -> tuple[int, Error]:
    status, message = _status_and_message(error)
    code = "rate_limited" if isinstance(error, RateLimited) else _CODES.get(status, "invalid_request")
    return status, Error(error=Failure(code=code, message=message))


def _status_and_message(error: Exception) -> tuple[int, str]:
    match error:
        case ApiError():
            return error.status, str(error)
        case web.HTTPError():
            return error.status, error.reason.lower()
        case chaja.InvalidRequest():
            return 400, str(error)
        case chaja.NotFound():
            return 404, str(error)
        case chaja.ResourceExhausted():
            return 429, str(error)
        case chaja.Unavailable():
            return 503, "the embedding service is unavailable"
        case chaja.DeadlineExceeded():
            return 504, "the embedding service did not reply in time"
        case chaja.AccessDenied():
            return 502, "the embedding service refused the orchestrator's key"
        case chaja.ChajaError():
            return 502, "the embedding service failed"
    log.error("a request failed", exc_info=error)
    if is_disk_full(error):
        return 507, "the disk is full, so nothing was stored"
    if is_damage(error):
        return 500, "the conversation store's file, conversations.sqlite3, is damaged; restore a backup"
    if isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError | sa.exc.TimeoutError):
        return 503, "the conversation store is unavailable"
    return 500, "the orchestrator failed; its log has this request's id"
