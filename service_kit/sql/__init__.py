"""What is particular to SQLite, and the move from it to PostgreSQL."""
