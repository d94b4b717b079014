"""The HTTP layer. `routing.py` says how to add a route."""
