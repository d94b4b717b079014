"""What the orchestrator accepts and keeps."""

from chaja import limits

# Room for a long history in Korean, while every request in flight still fits in memory.
CHAT_BODY_BYTES = 512 * 1024
# A client that trickles its body holds one of the slots for requests in flight.
BODY_SECONDS = 30
# A message is searched for as it stands.
MESSAGE_CHARS = limits.QUERY_CHARS
HISTORY_MESSAGES = 200
HISTORY_MESSAGE_CHARS = 20_000
# The profile goes into every prompt.
PROFILE_CHARS = 4_000
# Ids are indexed, and PostgreSQL caps an index row near 2,700 bytes.
ID_CHARS = 200
# A conversation is read back in one response.
CONVERSATION_TURNS = 5_000
# Anyone with the read key can add one, so the oldest make room.
UNANSWERED_QUESTIONS = 20_000
