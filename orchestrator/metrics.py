from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

REQUESTS = Counter("chaja_http_requests", "Finished HTTP requests.", ["route", "status"])
REQUEST_SECONDS = Histogram("chaja_http_request_seconds", "Time of a request.", ["route"], buckets=_SECONDS)
REQUESTS_IN_FLIGHT = Gauge("chaja_http_requests_in_flight", "Requests that count against the limit.")

REPLIES = Counter(
    "chaja_chat_replies", "Replies; the reason shows fallbacks.", ["assistant", "agent", "reason"]
)
STEP_SECONDS = Histogram(
    "chaja_chat_step_seconds", "Time of a step.", ["assistant", "step"], buckets=_SECONDS
)
ANSWER_CACHE = Counter("chaja_chat_answer_cache", "Look-ups in the answer cache.", ["assistant", "result"])
SECOND_LOOKS = Counter("chaja_chat_second_looks", "Second tries with wider evidence.", ["assistant"])
UNSUPPORTED = Counter("chaja_chat_unsupported_answers", "Answers that failed the quote check.", ["assistant"])
REJECTIONS = Counter("chaja_chat_rejections", "Replies that the validator rejected.", ["assistant", "by"])
STEP_FAILURES = Counter("chaja_chat_step_failures", "Failures that a turn survived.", ["assistant", "step"])
SUMMARIES_RUNNING = Gauge("chaja_chat_summaries_running", "Conversations whose summary is being updated.")

LIMITED = Counter(
    "chaja_chat_limited", "Turns that met the budget or the rate limit.", ["assistant", "limit"]
)
WEBHOOK_EVENTS = Counter(
    "chaja_webhook_events",
    "Attempts that were delivered or failed, and dropped events.",
    ["assistant", "outcome"],
)

CLAUDE_CALLS = Counter(
    "chaja_claude_calls", "Claude calls: ok, or the kind of failure.", ["model", "outcome"]
)
CLAUDE_CALLS_IN_FLIGHT = Gauge("chaja_claude_calls_in_flight", "Claude calls running or waiting for a slot.")
CLAUDE_TOKENS = Counter("chaja_claude_tokens", "Tokens as Claude reported them.", ["model", "kind"])
CLAUDE_COST = Counter("chaja_claude_cost_usd", "Cost at the configured prices.", ["model"])
