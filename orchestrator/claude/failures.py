"""Names a failed call, and logs what its operator needs to diagnose it."""

import logging
import re
from collections.abc import Mapping
from typing import Any

import anthropic

from orchestrator import metrics
from orchestrator.claude.models import Provider
from orchestrator.claude.providers import CREDENTIALS
from orchestrator.errors import ClaudeFailure

log = logging.getLogger(__name__)

_EXPLANATION_CHARS = 500
# Bedrock's and Vertex's own errors have no `type`.
_KINDS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
}
# Failures that only the operator can mend.
_ADVICE = {
    "authentication_error": "Claude refused the key: check {credentials}",
    "no_credentials": "no credentials for Claude could be loaded: check {credentials}",
    "permission_error": "Claude's key may not use this model: check {credentials}",
    "not_found_error": "Claude does not know this model: check [models], the region and the base URL",
    "billing_error": "Claude's account cannot be billed",
    "invalid_request_error": "Claude refused the request: check [models] and the account's spend limit",
    "spend_limit": "Claude's account has reached its spend limit",
}


def kind_of(error: Exception) -> str:
    match error:
        case ClaudeFailure():
            return error.kind
        case TimeoutError() | anthropic.APITimeoutError():
            return "timeout"
        case anthropic.APIConnectionError():
            return "connection"
        case anthropic.APIStatusError(error_code="enforced_spend_limit_reached"):
            return "spend_limit"
        case anthropic.APIStatusError():
            return error.type or _KINDS.get(error.status_code, f"http_{error.status_code}")
        case _ if _is_about_credentials(error):
            return "no_credentials"
        case _:
            # Such as a proxy's HTML page with status 200.
            return "malformed"


def explanation_in(error: anthropic.APIStatusError) -> str:
    """Anthropic's and Vertex's shape, Vertex's in a stream, and Bedrock's."""
    match error.body:
        case {"error": {"message": text}} | [{"error": {"message": text}}] | {"message": text}:
            return str(text)
    return ""


def reported(error: Exception, request: Mapping[str, Any], provider: Provider) -> ClaudeFailure:
    kind, model = kind_of(error), request["model"]
    details = {}
    if isinstance(error, anthropic.APIStatusError):
        details = {
            "explanation": _without_words_of(request, explanation_in(error)[:_EXPLANATION_CHARS]),
            "claude_request_id": error.request_id or error.response.headers.get("x-amzn-requestid", ""),
        }
    advice = _ADVICE.get(kind, "").format(credentials=CREDENTIALS[provider])
    metrics.CLAUDE_CALLS.labels(model, kind).inc()
    log.log(
        logging.ERROR if advice else logging.WARNING,
        advice or "a Claude call failed",
        extra={"model": model, "outcome": kind} | {name: text for name, text in details.items() if text},
        exc_info=kind in ("malformed", "no_credentials"),
    )
    return ClaudeFailure(kind, "; ".join(filter(None, [advice, *details.values()])))


def _is_about_credentials(error: Exception) -> bool:
    # The SDK raises a bare RuntimeError when AWS's chain finds nothing.
    from_library = type(error).__module__.startswith(("botocore.exceptions", "google.auth"))
    return from_library or (isinstance(error, RuntimeError) and "credentials" in str(error))


def _without_words_of(request: Mapping[str, Any], explanation: str) -> str:
    """It may quote the request, so it loses every word of the messages, and all that is not ASCII."""
    texts = " ".join(block["text"] for message in request["messages"] for block in message["content"])
    escape = r"\\u[0-9a-fA-F]{4}|\\+[nrt]"
    sent = set(re.findall(r"\w+", re.sub(escape, " ", texts), re.ASCII))
    masked = re.sub(
        rf"({escape}|[^ -~])|\w+",
        lambda found: "…" if found[1] or found[0] in sent else found[0],
        explanation,
        flags=re.ASCII,
    )
    return re.sub(r"…[… ]*…", "…", masked)
