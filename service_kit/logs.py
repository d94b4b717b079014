"""Logs as text or JSON lines, with the request's id and without users' text."""

import json
import logging
import re
import secrets
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from service_kit.settings import ServiceSettings

request_id: ContextVar[str] = ContextVar("request_id", default="")

_REQUEST_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)
_RECORD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def begin_request(offered_id: str) -> str:
    """Takes the caller's id if it is fit for a log line and a header, or makes one."""
    chosen = offered_id if _REQUEST_ID.fullmatch(offered_id) else secrets.token_hex(8)
    request_id.set(chosen)
    return chosen


def configure(service: str, settings: ServiceSettings) -> None:
    as_json = settings.log_format == "json" or (settings.log_format == "auto" and not sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(service, as_json))
    # Libraries stay at warning: below that, they log requests and SQL values.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in (service, "service_kit", "__main__"):
        logging.getLogger(package).setLevel(settings.log_level.upper())


class _Formatter(logging.Formatter):
    def __init__(self, service: str, as_json: bool) -> None:
        super().__init__()
        self._service = service
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields = {key: value for key, value in vars(record).items() if key not in _RECORD_FIELDS}
        if request_id.get():
            fields["request_id"] = request_id.get()
        if record.exc_info and record.exc_info[0]:
            # An exception's own message may quote a user's text, so only its kind and place are kept.
            fields["error"] = record.exc_info[0].__name__
            fields["stack"] = "\n" + "".join(traceback.format_tb(record.exc_info[2]))
        level, message = record.levelname.lower(), record.getMessage()
        if not self._as_json:
            details = "".join(f" {key}={value}" for key, value in fields.items())
            return f"[{self._service}] {'' if level == 'info' else level + ': '}{message}{details}"
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": level, "service": self._service, "message": message, **fields}
        return json.dumps(line, ensure_ascii=False, default=str)
