"""Copies the conversations from SQLite to PostgreSQL, for `chaja move-to-postgres`."""

from orchestrator.conversations.store import MIGRATIONS
from service_kit.move import main

if __name__ == "__main__":
    main("orchestrator.move", "conversations", MIGRATIONS)
