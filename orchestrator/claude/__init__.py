"""Calling Claude. Only `client` imports the SDK, which takes over a second to load."""
