"""Chroma's HNSW index of a large collection. It follows the catalog, from which it can be built again."""
