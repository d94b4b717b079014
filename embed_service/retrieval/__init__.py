"""Ranking as pure functions over an immutable snapshot."""
