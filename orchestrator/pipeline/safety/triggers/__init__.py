"""Messages that must get fixed guidance, recognised by word rules and examples, with no outside service.

docs/triggers.md describes the rules. Their phrases have no unbounded repetition and every look around a match
has a fixed reach, so time is linear in the message.
"""
