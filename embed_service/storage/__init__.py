"""Documents and their vectors in the SQL catalog, mirrored in memory and, at size, indexed by Chroma."""
