"""A page for trying search and chat. `static/` is served as it stands."""
