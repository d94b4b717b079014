"""Copies the catalog from SQLite to PostgreSQL, for `chaja move-to-postgres`."""

from embed_service.storage.tables import MIGRATIONS
from service_kit.move import main

if __name__ == "__main__":
    main("embed_service.move", "catalog", MIGRATIONS)
