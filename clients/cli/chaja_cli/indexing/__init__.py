"""Keeps a collection in step with files and folders."""
