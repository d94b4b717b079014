"""What the orchestrator accepts and keeps."""

from chaja import limits

# Room for a long history in Korean, or a filter of thousands of values. Every request in flight may hold one.
BODY_BYTES = 512 * 1024
# 300 items of 2,000 Hangul syllables each, even when JSON escapes every one. gRPC takes more.
BATCH_BODY_BYTES = 4 * 1024 * 1024
# A client that trickles its body holds one of the slots for requests in flight.
BODY_SECONDS = 30
# A message becomes a search query.
MESSAGE_CHARS = limits.QUERY_CHARS
HISTORY_MESSAGES = 200
HISTORY_MESSAGE_CHARS = 20_000
# The profile goes into every prompt.
PROFILE_CHARS = 4_000
# Ids are indexed, and PostgreSQL caps an index row near 2,700 bytes.
ID_CHARS = 200
# A conversation is read back in one response.
CONVERSATION_TURNS = 5_000
# Anyone with the read key can add one, so the oldest are dropped past this many.
UNANSWERED_QUESTIONS = 20_000
# Grouping ranks each of the most asked against the others.
GROUPED_QUESTIONS = 500
# Anyone with the read key can cause a webhook event, so past this many waiting, anonymous ones are dropped.
ANONYMOUS_EVENTS = 20_000

# An uploaded file is read by a child process. `chaja index` takes larger ones.
UPLOAD_BYTES = 20 * 1024 * 1024
UPLOAD_BODY_SECONDS = 120
UPLOAD_SECONDS = 60
UPLOAD_MEMORY_BYTES = 1024 * 1024 * 1024
UPLOADS_AT_ONCE = 2
# What a file may hold. All of it is previewed, and waits in the store for its confirmation.
UPLOAD_SECTIONS = 5_000
UPLOAD_TEXT_BYTES = 8 * 1024 * 1024
PENDING_UPLOADS = 50
PENDING_UPLOAD_SECONDS = 3_600

# Claude writes a document's phrasings from this much of its text, which bounds what one can cost.
PHRASED_CHARS = 6_000
