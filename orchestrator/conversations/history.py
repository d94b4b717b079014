"""How much of a conversation goes into a prompt."""

from collections.abc import Iterable, Sequence
from itertools import dropwhile

from orchestrator.claude.requests import Message
from orchestrator.config.alerts import RECENT_TURNS
from orchestrator.conversations.masking import mask, mask_reply, values_in
from orchestrator.text import clean

# Dropping one turn at a time would change the prompt's prefix, and miss Claude's cache, on every call.
_STEP_TURNS = 5
# Turns that no summary covers yet are all shown, up to this many.
_MOST_TURNS = 20
_HISTORY_CHARS = 24_000
_MESSAGE_CHARS = 4_000
_OVERHANG_CHARS = 400


def first_turn_shown(turns: int, summarised_turns: int) -> int:
    start = max(min(summarised_turns, turns - RECENT_TURNS), turns - _MOST_TURNS, 0)
    return start - start % _STEP_TURNS


def for_prompt(messages: Iterable[Message], chars: int = _MESSAGE_CHARS) -> list[Message]:
    """The newest messages that fit, with none empty and a user's first, as the API demands."""
    cleaned = [Message(each.role, text[:chars]) for each in messages if (text := clean(each.content))]
    kept = cleaned[first_turn_shown(len(cleaned) // 2, 0) * 2 :]
    size = sum(len(message.content) for message in kept)
    while size > _HISTORY_CHARS:
        size -= len(kept.pop(0).content)
    return list(dropwhile(lambda message: message.role != "user", kept))


def from_caller(messages: Iterable[Message], public: Sequence[str]) -> list[Message]:
    """The same, masked. A long message is masked before its last cut, which could leave half a number."""
    shown = for_prompt(messages, _MESSAGE_CHARS + _OVERHANG_CHARS)
    private = values_in(each.content for each in shown if each.role == "user")

    def masked(message: Message) -> str:
        text = message.content
        return mask(text, public) if message.role == "user" else mask_reply(text, private, public)

    return [Message(each.role, masked(each)[:_MESSAGE_CHARS]) for each in shown]
