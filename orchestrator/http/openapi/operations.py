"""What each route takes and returns. The keys that it accepts are read from its handler."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import chaja
from orchestrator import limits
from orchestrator.http.chat_bodies import AskBody, MessageBody
from orchestrator.http.gateway.bodies import RankBody, SearchBody
from orchestrator.http.gateway.embeddings import Embeddings, EmbeddingsBody
from orchestrator.http.openapi import replies
from orchestrator.reply import Reply


@dataclass(frozen=True)
class Operation:
    name: str
    summary: str
    body: type | None = None
    # By status: a type that is sent as JSON, a media type, or None for no content.
    replies: Mapping[int, type | str | None] = field(default_factory=dict)
    parameters: tuple[dict[str, Any], ...] = ()
    streams: bool = False


_ID = {"type": "string", "minLength": 1, "maxLength": limits.ID_CHARS}
_OWNER = {"name": "user_id", "in": "query", "required": True, "schema": _ID}
_RETRY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A repeat in the same conversation returns the stored reply and adds nothing.",
    "schema": _ID,
}
_LIMIT = {
    "name": "limit",
    "in": "query",
    "schema": {"type": "integer", "minimum": 1, "maximum": limits.UNANSWERED_QUESTIONS, "default": 100},
}

# By tag, then by method and path.
OPERATIONS = {
    "search": {
        "POST /v1/search": Operation(
            "search", "Find the documents that best answer a query", SearchBody, {200: chaja.SearchResult}
        ),
        "POST /v1/rank": Operation(
            "rank", "Order your own items by relevance to a query", RankBody, {200: chaja.RankResult}
        ),
        "POST /v1/embeddings": Operation(
            "embed", "Turn texts into unit vectors, in OpenAI's format", EmbeddingsBody, {200: Embeddings}
        ),
        "GET /v1/collections": Operation(
            "listCollections", "List the collections", replies={200: replies.Collections}
        ),
    },
    "chat": {
        "GET /v1/assistants": Operation(
            "listAssistants", "List the assistants", replies={200: replies.Assistants}
        ),
        "POST /v1/assistants/{name}/ask": Operation(
            "ask", "Answer one message; a user_id needs the backend key", AskBody, {200: Reply}, streams=True
        ),
        "POST /v1/assistants/{name}/conversations/{id}/messages": Operation(
            "sendMessage",
            "Answer a message in a stored conversation",
            MessageBody,
            {200: Reply},
            parameters=(_RETRY_KEY,),
            streams=True,
        ),
        "POST /v1/assistants/{name}/preview": Operation(
            "preview", "Show what would be sent to Claude", AskBody, {200: replies.Preview}
        ),
    },
    "data": {
        "GET /v1/assistants/{name}/conversations/{id}": Operation(
            "getConversation",
            "Read a conversation",
            replies={200: replies.Conversation},
            parameters=(_OWNER,),
        ),
        "DELETE /v1/assistants/{name}/conversations/{id}": Operation(
            "deleteConversation", "Delete a conversation", replies={204: None}, parameters=(_OWNER,)
        ),
        "GET /v1/users/{user_id}": Operation(
            "getUser", "Read all of a user's data", replies={200: replies.UserData}
        ),
        "DELETE /v1/users/{user_id}": Operation(
            "deleteUser", "Delete all of a user's data", replies={204: None}
        ),
        "GET /v1/assistants/{name}/unanswered": Operation(
            "listUnanswered",
            "List questions that found no answer, most asked first",
            replies={200: replies.UnansweredQuestions},
            parameters=(_LIMIT,),
        ),
    },
    "server": {
        "GET /healthz": Operation("getLiveness", "Liveness", replies={200: replies.Liveness}),
        "GET /readyz": Operation(
            "getReadiness", "Readiness", replies={200: replies.Readiness, 503: replies.Readiness}
        ),
        "GET /metrics": Operation("getMetrics", "Prometheus metrics", replies={200: "text/plain"}),
        "GET /openapi.json": Operation("getOpenApi", "This description", replies={200: "application/json"}),
        "GET /": Operation("getConsole", "The console", replies={200: "text/html"}),
        "GET /console/{file}": Operation("getConsoleFile", "A file of the console", replies={200: "*/*"}),
    },
}
