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


def for_prompt(messages: Iterable[Message], public: Sequence[str] = ()) -> list[Message]:
    """The newest messages that fit, masked, with none empty and a user's first, as the API demands."""
    # A long message is masked before its last cut, which could leave half a number.
    chars = _MESSAGE_CHARS + _OVERHANG_CHARS
    cleaned = [Message(each.role, text[:chars]) for each in messages if (text := clean(each.content))]
    recent = masked(cleaned[first_turn_shown(len(cleaned) // 2, 0) * 2 :], public)
    kept = [Message(each.role, each.content[:_MESSAGE_CHARS]) for each in recent]
    size = sum(len(message.content) for message in kept)
    while size > _HISTORY_CHARS:
        size -= len(kept.pop(0).content)
    return list(dropwhile(lambda message: message.role != "user", kept))


def masked(messages: Sequence[Message], public: Sequence[str]) -> list[Message]:
    """Stored turns need it too: format 1 kept personal data in clear."""
    private = values_in(each.content for each in messages if each.role == "user")

    def text_of(message: Message) -> str:
        text = message.content
        return mask(text, public) if message.role == "user" else mask_reply(text, private, public)

    return [Message(each.role, text_of(each)) for each in messages]
