"""Tells another system of each hand-over and alert."""
