"""Emergencies and crises, recognised with no model and no other service."""
