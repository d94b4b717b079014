"""What a draft must pass before it is shown."""
