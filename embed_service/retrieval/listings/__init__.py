"""The rules for goods on sale."""
