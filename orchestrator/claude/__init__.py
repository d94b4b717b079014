"""Calling Claude. The SDK takes over a second to load, so `models` and `requests` do not import it."""
