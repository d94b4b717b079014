"""Excel workbooks, with what is hidden marked as such."""
