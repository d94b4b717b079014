"""Labelled questions, and how `eval` and `compare` score and report on them."""
