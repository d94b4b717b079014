"""Web pages, and Markdown once it is rendered."""
