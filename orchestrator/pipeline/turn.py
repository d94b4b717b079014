"""What goes into a turn, and what its steps hand back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from orchestrator.claude.requests import Message
from orchestrator.config.schema import AssistantConfig
from orchestrator.reply import Reason, Reply
from orchestrator.text import language_of

# Takes each new piece of the answer. None for a client that does not stream.
Emit = Callable[[str], None] | None


@dataclass(frozen=True, slots=True)
class TurnInput:
    """A user's message, with who sent it and what was said before."""

    message: str
    user_id: str | None = None
    profile: Mapping[str, Any] = field(default_factory=dict)
    history: Sequence[Message] = ()
    summary: str = ""
    # Since the conversation's last turn; 0 for a history that the caller sent.
    idle_seconds: float = 0
    # Deleting any of these (a user, a conversation) also drops this message's cached answer.
    scopes: frozenset[str] = frozenset()
    # The read key may be public, so its holder must learn nothing of what the backend's users asked.
    with_read_key: bool = False
    # Answer as if there were no key, as when a budget is spent.
    without_claude: bool = False

    @property
    def language(self) -> str | None:
        """That of the newest message that shows one."""
        return next(filter(None, map(language_of, [self.message, *self.earlier])), None)

    @property
    def earlier(self) -> list[str]:
        """The user's earlier messages, newest first."""
        return [message for message, _ in self.exchanges]

    @property
    def exchanges(self) -> list[tuple[str, str]]:
        """The same, each with the reply that it got."""
        pairs = pairwise([*self.history, Message("user", self.message)])
        return [
            (said.content, after.content if after.role == "assistant" else "")
            for said, after in pairs
            if said.role == "user"
        ][::-1]


@dataclass(frozen=True, slots=True)
class Outcome:
    reply: Reply
    # The revision of the collection that the reply rests on. A reply without one is never cached.
    revision: str = ""
    # What Claude noticed in the message: "self_harm", "threat" or both.
    dangers: frozenset[str] = frozenset()


def fixed_reply(config: AssistantConfig, reason: Reason, agent: str | None = None) -> Reply:
    """The assistant's fixed text for a reason."""
    return Reply(
        answer=getattr(config.texts, reason),
        action="contact_support" if reason == "not_found" else "none",
        reason=reason,
        agent=agent or config.specialist.name,
    )
