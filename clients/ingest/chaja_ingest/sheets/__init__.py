"""Spreadsheets and lists of records: one draft for each row."""
