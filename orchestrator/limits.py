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
