"""One turn, from a message to a reply. `run.py` puts the steps in order."""
