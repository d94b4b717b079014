"""What a turn returns. This is the API's shape, and the stored one."""

from typing import Literal

from pydantic import BaseModel, Field

Reason = Literal[
    "answered",
    "partial",
    "quoted",
    "not_found",
    "needs_llm",
    "llm_unavailable",
    "retrieval_unavailable",
    "blocked",
    "emergency",
]


class Source(BaseModel):
    id: str
    title: str
    quote: str


class Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cost_usd: float | None = 0.0
    claude_calls: int = 0
    second_looks: int = 0


class Reply(BaseModel):
    # Names the reply for feedback. Set as it leaves, so a cached answer gets a new one.
    id: str = ""
    answer: str
    action: str = "none"
    reason: Reason
    agent: str
    sources: list[Source] = Field(default_factory=list)
    off_topic: bool = False
    cached: bool = False
    usage: Usage = Field(default_factory=Usage)
    timings_ms: dict[str, float] = Field(default_factory=dict)

    @property
    def is_unanswered(self) -> bool:
        """The documents lack something that the user had reason to ask."""
        return self.reason in ("not_found", "partial") and not self.off_topic
