"""A user's records, read from the app's own database through the assistant's query."""

import asyncio
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa

from orchestrator.config.records import Records
from orchestrator.pipeline.trace import Deadline, Trace
from orchestrator.pipeline.turn import TurnInput
from orchestrator.text import mentions
from service_kit.quantities import Kind, read_quantities

# The id under which an agent quotes a record.
RECORDS_ID = "records"

RECORDS_RULES = """\
"records" come from the app's database, newest first, and their "status" says how complete they are. Tell \
apart having no records, having only a part of them, and a failure to read them. Never invent a \
record. Without that key you have not seen any."""

_PARAMETERS = {"user_id", "profile_id", "since", "since_utc", "today", "utc_offset", "limit"}
_QUERY_SECONDS = 3
_THREADS = 4
_ROW_CHARS = 500
_RECENT_MESSAGES = 4
# The rows that are shown are chosen from at most this many.
_ROWS_READ = 2_000
# A kind that was asked about gets this many rows for each one of another kind.
_ASKED_SHARE = 5


@dataclass(frozen=True, slots=True)
class RecordList:
    status: str
    rows: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join([self.status, *self.rows])

    def for_prompt(self) -> dict[str, object]:
        return {"status": self.status, "rows": self.rows}


_FAILED = RecordList("unavailable: the database could not be read, so records may exist that you cannot see")
_ANONYMOUS = RecordList("not looked up: the request does not say whose records to read")


class RecordReader:
    def __init__(self, config: Records) -> None:
        """Raises ValueError if the query or the database's address cannot work."""
        self._config = config
        self._query = sa.text(config.query)
        self._parameters = set(self._query.compile().params)
        if unknown := self._parameters - _PARAMETERS:
            raise ValueError(f"records.query: unknown :{min(unknown)}; use {', '.join(sorted(_PARAMETERS))}")
        if "user_id" not in self._parameters:
            raise ValueError("records.query must use :user_id, or one user would see another's records")
        self._engine = _read_only_engine(config)
        # Its own threads, so that a stuck database holds up nothing else.
        self._threads = ThreadPoolExecutor(_THREADS, "records")

    async def read_for(self, asked: TurnInput, deadline: Deadline, trace: Trace) -> RecordList | None:
        """None unless the message, the last turns or the summary call for records."""
        recent = [message.content for message in asked.history[-_RECENT_MESSAGES:]]
        if not any(mentions(text, self._config.when) for text in (asked.message, asked.summary, *recent)):
            return None
        profile_id = asked.profile.get("id")
        if not asked.user_id or (profile_id is None and "profile_id" in self._parameters):
            return _ANONYMOUS
        try:
            with trace.timed("records"):
                async with asyncio.timeout(min(_QUERY_SECONDS, deadline.seconds_left / 3)):
                    question = " ".join([asked.message, *asked.earlier[:1]])
                    return await self.read(asked.user_id, profile_id, datetime.now(UTC), question)
        except (sa.exc.SQLAlchemyError, TimeoutError) as error:
            # SQLite's messages name tables and columns; PostgreSQL's may quote a value.
            cause = getattr(error, "orig", None) or error
            detail = cause if isinstance(cause, sqlite3.Error) else type(cause).__name__
            trace.step_failed("records", f"reading records failed: {detail}")
            return _FAILED

    async def read(self, user_id: str, profile_id: object, now: datetime, question: str = "") -> RecordList:
        return await asyncio.wrap_future(self._threads.submit(self._read, user_id, profile_id, now, question))

    def _read(self, user_id: str, profile_id: object, now: datetime, question: str) -> RecordList:
        config = self._config
        today = now.astimezone(config.time_zone).replace(hour=0, minute=0, second=0, microsecond=0)
        since = today - timedelta(days=config.days)
        values = {
            "user_id": user_id,
            "profile_id": str(profile_id),
            "since": since.date().isoformat(),
            "since_utc": since.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S"),
            "today": today.date().isoformat(),
            "utc_offset": today.isoformat()[-len("+09:00") :],
            "limit": _ROWS_READ,
        }
        with self._engine.connect() as connection, connection.execute(self._query, values) as result:
            rows = result.mappings().fetchmany(_ROWS_READ)
        kinds = [str(row.get(config.kind_column) or "") for row in rows]
        lines = [_line(row) for row in rows]
        chosen = _most_useful(lines, kinds, question, config)
        shown = tuple(lines[place] for place in chosen)
        period = f"from {values['since']} to today, {values['today']}"
        if not rows:
            return RecordList(f"empty: there are no records {period}")
        if len(rows) == len(shown):
            return RecordList(f"complete: every record {period}", shown)
        hidden = Counter(kinds) - Counter(kinds[place] for place in chosen)
        left_out = ", ".join(f"{count} {kind}".strip() for kind, count in hidden.most_common(config.limit))
        unread = ", and any older ones" if len(rows) == _ROWS_READ else ""
        return RecordList(f"shortened: some of the records {period}. Left out: {left_out}{unread}", shown)


def _line(row: Mapping[Any, object]) -> str:
    return ", ".join(f"{column}: {value}" for column, value in row.items() if value is not None)[:_ROW_CHARS]


def _most_useful(lines: Sequence[str], kinds: Sequence[str], question: str, config: Records) -> list[int]:
    """The places of the rows to show. Kinds take turns, so that daily meals cannot crowd out a weighing."""
    asked = {kind for kind in set(kinds) if kind and mentions(question, [kind, *config.kinds.get(kind, [])])}
    days = [divmod(int(each.value), 100) for each in read_quantities(question) if each.kind is Kind.DATE]
    oldest = {kind: place for place, kind in enumerate(kinds)}
    seen, turns = Counter[str](), list[float]()
    for place, (line, kind) in enumerate(zip(lines, kinds, strict=True)):
        # The oldest row of a kind is what a change is measured from.
        is_wanted = (kind in asked and place == oldest[kind]) or any(
            f"-{m:02}-{d:02}" in line for m, d in days
        )
        turns.append(0 if is_wanted else (seen[kind] + 1) / (_ASKED_SHARE if kind in asked else 1))
        seen[kind] += 1
    return sorted(sorted(range(len(lines)), key=turns.__getitem__)[: config.limit])


def _read_only_engine(config: Records) -> sa.Engine:
    if config.sqlite:
        address = f"{config.sqlite.as_uri()}?mode=ro"
        return sa.create_engine("sqlite://", creator=lambda: _open_sqlite(address), poolclass=sa.NullPool)
    url = os.environ.get(config.url_variable or "", "")
    if not url.startswith(("postgresql://", "postgres://")):
        raise ValueError(f"records.url_variable: {config.url_variable} must hold a postgresql:// URL")
    options: dict[str, Any] = {
        "connect_timeout": _QUERY_SECONDS,
        "options": f"-c default_transaction_read_only=on -c statement_timeout={_QUERY_SECONDS}s",
    }
    try:
        parsed = sa.make_url(url).set(drivername="postgresql+psycopg")
        return sa.create_engine(parsed, connect_args=options, pool_pre_ping=True, hide_parameters=True)
    except (ValueError, sa.exc.ArgumentError):
        raise ValueError(f"records.url_variable: {config.url_variable} is not a valid URL") from None
    except ImportError:
        raise ValueError('PostgreSQL needs the extra: pip install ".[postgres]"') from None


def _open_sqlite(address: str) -> sqlite3.Connection:
    connection = sqlite3.connect(address, uri=True, timeout=_QUERY_SECONDS)
    connection.execute("PRAGMA query_only=ON")
    deadline = time.monotonic() + _QUERY_SECONDS
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    return connection
