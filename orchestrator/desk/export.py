"""Stored turns as CSV that a spreadsheet opens without running any of it."""

import asyncio
import codecs
import csv
import io
import re
from collections.abc import AsyncIterator, Iterable
from datetime import datetime
from typing import Any

from orchestrator.claude.requests import Message
from orchestrator.config.schema import AssistantConfig
from orchestrator.conversations import history
from orchestrator.conversations.store import Store
from orchestrator.desk.review import TurnFilter, turns_after
from orchestrator.reply import Reply

_PAGE = 200
_COLUMNS = ("time", "conversation", "user_id", "message", "answer", "reason", "action", "feedback", "sources")
# A formula, or something that a spreadsheet would turn into a number or a date.
_NOT_READ_AS_TEXT = re.compile(r"\s*+[=+\-@\uff1d\uff0b\uff0d\uff20']|[\t\r\n]|[\d\s.,:/%eE+-]++$")


async def as_csv(store: Store, wanted: TurnFilter, config: AssistantConfig) -> AsyncIterator[bytes]:
    page = await store.read(turns_after, wanted, None, _PAGE)
    # Without the mark, Excel does not read the file as UTF-8.
    yield codecs.BOM_UTF8 + _encode([_COLUMNS])
    while page:
        yield await asyncio.to_thread(_encode, (_row(turn, config) for turn in page))
        page = await store.read(turns_after, wanted, page[-1], _PAGE)


def _row(turn: Any, config: AssistantConfig) -> list[str]:
    reply = Reply.model_validate_json(turn.reply)
    said = [Message("user", turn.message), Message("assistant", reply.answer)]
    message, answer = history.masked(said, config.public_contacts)
    sources = "\n".join(dict.fromkeys(source.id for source in reply.sources))
    texts = (
        turn.id,
        turn.user_id,
        message.content,
        answer.content,
        reply.reason,
        reply.action,
        turn.thumb or "",
        sources,
    )
    time = datetime.fromtimestamp(int(turn.created_at), config.timezone).isoformat()
    return [time, *(f"'{text}" if _NOT_READ_AS_TEXT.match(text) else text for text in texts)]


def _encode(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()
