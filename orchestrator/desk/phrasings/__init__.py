"""Claude writes the other ways in which people ask for a document, once, outside any turn."""
