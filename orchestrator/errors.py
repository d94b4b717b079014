from pydantic import ValidationError


class ApiError(Exception):
    """Ends a request with this HTTP status. The message is shown to the caller."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class RateLimited(ApiError):
    def __init__(self, seconds: int) -> None:
        super().__init__(429, f"this user has sent too many messages: try again in {seconds} s")
        self.seconds = seconds


class NoClaude(ApiError):
    def __init__(self) -> None:
        super().__init__(
            409, "the orchestrator has no Claude: set ANTHROPIC_API_KEY or CHAJA_CLAUDE_PROVIDER"
        )


class ClaudeFailure(Exception):
    """No usable reply came. `kind` is a metric label. Neither it nor `detail` holds a user's text."""

    def __init__(self, kind: str, detail: str = "") -> None:
        super().__init__(f"{kind}: {detail}" if detail else kind)
        self.kind = kind


def explain(error: ValidationError) -> str:
    """Names the first few faulty fields, without their values."""
    # Listing errors takes time and memory for each, and pydantic lists all or none.
    if error.error_count() > 1_000:
        return f"{error.error_count():,} fields are unknown or wrong"
    problems = []
    for problem in error.errors(include_input=False, include_url=False)[:5]:
        place = ".".join(str(part)[:60] for part in problem["loc"])
        cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        problems.append((f"{place}: " if place else "") + cause.removeprefix("Value error, "))
    return "; ".join(problems)
