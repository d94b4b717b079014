"""The HTTP layer. `app.py` says how to add a route."""
