import hashlib
import json
from dataclasses import dataclass


def digest(*names: str) -> str:
    """Stands for a user or a conversation where their own ids must not be kept."""
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()


@dataclass(frozen=True, slots=True)
class Address:
    """A conversation, and the user who claims it."""

    assistant: str
    id: str
    user_id: str

    @property
    def scope(self) -> str:
        return digest(self.user_id, self.assistant, self.id)

    @property
    def scopes(self) -> frozenset[str]:
        """Deleting either the user or the conversation deletes a turn."""
        return frozenset({digest(self.user_id), self.scope})
