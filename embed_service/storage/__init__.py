"""Documents in the SQL catalog, their vectors in Chroma, and both in memory for searching."""
