"""Documents held for searching: their terms, vectors and metadata."""
