"""Ranking as pure functions over an immutable snapshot.

Each folder imports only those after it: ranking, query, listings, index, text.
"""
