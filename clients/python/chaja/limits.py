"""What the embedding service accepts. It enforces these; the clients split large batches to fit."""

# These get a longer deadline, and wait apart from reads.
WRITE_RPCS = {
    "Upsert",
    "ReplaceSource",
    "Delete",
    "DropCollection",
    "UpdateMetadata",
    "WritePhrasings",
    "PinPhrasings",
}

# Room for a full Rank or Upsert of ordinary text, while a flood of calls still fits in memory.
MESSAGE_BYTES = 16 * 1024 * 1024
# A query longer than this is past every supported model's window.
QUERY_CHARS = 4_000
# One text of Embed, or one item of Rank with its title.
TEXT_CHARS = 20_000
# The reply stays under the 4 MiB that gRPC clients accept by default.
EMBED_TEXTS = 1_000
RANK_ITEMS = 2_000
TOP_K = 1_000
SEARCH_IDS = 2_000
# Every hit before a page must be put in order too.
OFFSET = 10_000
SORT_KEYS = 4
FACETS = 16
# Of Suggest: what has been typed, and its top_k.
SUGGEST_CHARS = 200
SUGGESTIONS = 100
# Of one kind (given, written or pinned) on one document or item, and the length of each.
PHRASINGS = 64
PHRASING_CHARS = 300

# Ids and names are indexed, and PostgreSQL caps an index row near 2,700 bytes.
NAME_CHARS = 128
ID_CHARS = 512
TITLE_CHARS = 1_000
DOCUMENT_CHARS = 500_000
METADATA_BYTES = 16 * 1024
# Protobuf parsers stop at 100 nested messages, and each level takes three.
METADATA_DEPTH = 16
# Documents or ids in one message, and documents on one page.
BATCH_DOCUMENTS = 1_000
# A source is held in memory until its one commit.
SOURCE_DOCUMENTS = 200_000
SOURCE_BYTES = 256 * 1024 * 1024
SOURCE_SETTINGS_CHARS = 64_000
