"""Joins the models to the ranking code."""
