"""Emergencies, self-harm and threats: word rules that need no other service, and Claude's judgement."""
