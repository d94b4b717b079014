"""What a reply may rest on: sections of the collection, and the user's records."""
