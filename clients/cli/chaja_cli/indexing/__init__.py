"""From a file's content to documents, and from those to a collection."""
