"""The shapes of replies that handlers build as plain values. Tests hold them to real responses."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

import chaja
from orchestrator.reply import Reason, Source


class Failure(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: Failure


class Liveness(BaseModel):
    alive: bool


class Readiness(BaseModel):
    ready: bool
    problems: list[str]
    missing_collections: list[str]


class Collections(BaseModel):
    collections: list[chaja.Collection]


class Assistant(BaseModel):
    name: str
    collection: str
    takes_profile: bool
    actions: list[str]


class Assistants(BaseModel):
    assistants: list[Assistant]
    claude: bool


class Preview(BaseModel):
    section_ids: list[str]
    characters: int
    estimated_tokens: int
    request: dict[str, Any]


class UserMessage(BaseModel):
    role: Literal["user"]
    content: str
    created_at: datetime


class AssistantMessage(BaseModel):
    role: Literal["assistant"]
    content: str
    created_at: datetime
    action: str
    reason: Reason
    agent: str
    sources: list[Source]


class Conversation(BaseModel):
    id: str
    assistant: str
    user_id: str
    summary: str
    messages: list[UserMessage | AssistantMessage]


class AskedQuestion(BaseModel):
    assistant: str
    question: str
    asked_at: datetime


class UserData(BaseModel):
    user_id: str
    conversations: list[Conversation]
    unanswered: list[AskedQuestion]


class CountedQuestion(BaseModel):
    question: str
    count: int
    last_asked_at: datetime


class UnansweredQuestions(BaseModel):
    questions: list[CountedQuestion]
